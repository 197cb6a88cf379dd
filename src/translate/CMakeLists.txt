spvrt_mlir_library(translate
  SOURCES Brackets.cpp RunPasses.cpp Text.cpp Translate.cpp
  PUBLIC spvrt_support
  PRIVATE spvrt_command spvrt_deserialize spvrt_passes spvrt_serialize MLIRParser MLIRBytecodeWriter)
