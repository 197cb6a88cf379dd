spvrt_library(pipeline
  SOURCES Legs.cpp RoundTrip.cpp Stages.cpp
  PUBLIC spvrt_glsl spvrt_input spvrt_report spvrt_run
  PRIVATE spvrt_diff spvrt_explain spvrt_mlir_headers spvrt_translate)
