spvrt_mlir_library(deserialize
  SOURCES
    Annotations.cpp
    Constants.cpp
    DeadBlocks.cpp
    Deserialize.cpp
    Function.cpp
    Globals.cpp
    Instructions.cpp
    Operands.cpp
    Preamble.cpp
    Regions.cpp
    Terminators.cpp
    Types.cpp
    Values.cpp
  PUBLIC spvrt_dialect
  PRIVATE spvrt_cfg)
