spvrt_library(glsl
  SOURCES Compile.cpp Dialect.cpp Includer.cpp Source.cpp Stage.cpp
  PUBLIC spvrt_validate
  PRIVATE glslang::glslang glslang::SPIRV glslang::glslang-default-resource-limits)
