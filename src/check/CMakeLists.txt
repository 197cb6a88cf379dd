foreach(part html css js)
  file(READ report/page/report.${part} page_${part})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page/report.${part})
endforeach()
configure_file(report/page/Page.inc.in Page.inc @ONLY)
# The runner links this one too.
spvrt_library(report FOLDERS report PUBLIC spvrt_support PRIVATE spvrt_judge)

spvrt_library(input FOLDERS input PUBLIC spvrt_glsl PRIVATE spvrt_explain spvrt_translate)
spvrt_library(check FOLDERS subjects checks
  PUBLIC spvrt_amber spvrt_cpu spvrt_diff spvrt_input spvrt_report spvrt_translate
  PRIVATE spvrt_binary spvrt_explain spvrt_interface spvrt_mlir_headers)
target_precompile_headers(spvrt_check PRIVATE <algorithm> <filesystem> <functional> <map> <fmt/core.h>)
spvrt_library(corpus FOLDERS corpus PUBLIC spvrt_check)
