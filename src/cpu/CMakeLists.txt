spvrt_library(cpu
  SOURCES Check.cpp Executor.cpp
  PUBLIC spvrt_run
  PRIVATE spvrt_binary spvrt_command)
