foreach(part report.html report.css common.js marks.js address.js overview.js list.js code.js
    pictures.js detail.js main.js)
  file(READ report/page/${part} text)
  string(REGEX REPLACE ".*\\." "" language ${part})
  string(APPEND page_${language} "${text}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page/${part})
endforeach()
configure_file(report/page/Page.inc.in Page.inc @ONLY)
# Stored verdicts are reused only by a build of the same source.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/include/* ${PROJECT_SOURCE_DIR}/src/*.h ${PROJECT_SOURCE_DIR}/src/*.cpp
  ${PROJECT_SOURCE_DIR}/tools/spv-roundtrip*/*.cpp ${PROJECT_SOURCE_DIR}/tools/tablegen/*.py)
file(GENERATE OUTPUT sources.txt CONTENT "$<JOIN:${sources},\n>")
set(generator ${PROJECT_SOURCE_DIR}/tools/tablegen/version.py)
add_custom_command(OUTPUT Version.inc
  COMMAND Python3::Interpreter ${generator} ${PROJECT_VERSION} sources.txt Version.inc
  DEPENDS ${sources}
  VERBATIM)
# The runner links this one too.
spvrt_library(report FOLDERS report SOURCES Version.inc PUBLIC spvrt_support PRIVATE spvrt_judge)

spvrt_library(capture FOLDERS capture
  PUBLIC spvrt_support PRIVATE spvrt_mlir_headers spvrt_model LLVMSupport z)
spvrt_library(input FOLDERS input
  PUBLIC spvrt_glsl PRIVATE spvrt_binary spvrt_capture spvrt_explain spvrt_translate)
spvrt_library(check FOLDERS subjects checks lines
  PUBLIC spvrt_amber spvrt_cpu spvrt_diff spvrt_input spvrt_report spvrt_translate
  PRIVATE spvrt_bundle spvrt_edit spvrt_explain spvrt_lines spvrt_mlir_headers spvrt_solve)
target_precompile_headers(spvrt_check PRIVATE <algorithm> <filesystem> <functional> <map> <fmt/core.h>)
spvrt_library(corpus FOLDERS corpus PUBLIC spvrt_capture spvrt_check)
spvrt_library(reduce FOLDERS reduce PUBLIC spvrt_corpus PRIVATE spvrt_edit spvrt_solve)
spvrt_library(qualify FOLDERS qualify PUBLIC spvrt_corpus)
