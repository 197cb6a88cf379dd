spvrt_library(pipeline
  SOURCES Checklist.cpp Legs.cpp Record.cpp RoundTrip.cpp ScriptModules.cpp ScriptTrip.cpp Stages.cpp
  PUBLIC spvrt_amber spvrt_cpu spvrt_glsl spvrt_input spvrt_report spvrt_run
  PRIVATE spvrt_binary spvrt_diff spvrt_explain spvrt_mlir_headers spvrt_translate)
