spvrt_mlir_library(translate
  SOURCES Text.cpp Translate.cpp
  PUBLIC spvrt_support
  PRIVATE spvrt_deserialize spvrt_serialize MLIRParser MLIRBytecodeWriter)
