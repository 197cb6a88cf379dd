spvrt_library(command
  SOURCES Command.cpp
  PUBLIC spvrt_support
  PRIVATE spvrt_mlir_headers LLVMSupport)
