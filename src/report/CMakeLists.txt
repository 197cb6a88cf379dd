foreach(part html css js)
  file(READ page/report.${part} page_${part})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/report.${part})
endforeach()
configure_file(page/Page.inc.in Page.inc @ONLY)

spvrt_library(report
  SOURCES Html.cpp Json.cpp Junit.cpp Report.cpp Terminal.cpp
  PUBLIC spvrt_support
  PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(spvrt_report PRIVATE ${PROJECT_BINARY_DIR}/src)
