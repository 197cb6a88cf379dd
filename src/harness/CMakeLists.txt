spvrt_library(harness
  SOURCES Bindings.cpp Buffers.cpp Capture.cpp Constants.cpp Draft.cpp Editor.cpp Fill.cpp
          Fragments.cpp Harness.cpp Images.cpp Index.cpp Launch.cpp Scout.cpp Shader.cpp Stages.cpp
          Varyings.cpp
  PUBLIC spvrt_plan
  PRIVATE spvrt_binary)
target_precompile_headers(spvrt_harness PRIVATE Shader.h Draft.h <algorithm>)
