spvrt_library(validate
  SOURCES Assembly.cpp Optimize.cpp TargetEnv.cpp Validate.cpp
  PUBLIC spvrt_support
  PRIVATE SPIRV-Tools SPIRV-Tools-opt)
