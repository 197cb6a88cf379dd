spvrt_library(amber
  SOURCES Bindings.cpp Buffers.cpp Commands.cpp Expectations.cpp Parser.cpp Pipelines.cpp Tokens.cpp
          Types.cpp Writer.cpp
  PUBLIC spvrt_plan)
target_precompile_headers(spvrt_amber PRIVATE Parser.h)
