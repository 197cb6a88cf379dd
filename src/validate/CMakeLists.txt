spvrt_library(validate
  SOURCES Assembly.cpp TargetEnv.cpp Validate.cpp
  PUBLIC spvrt_support
  PRIVATE SPIRV-Tools)
