spvrt_mlir_library(serialize
  SOURCES
    Annotations.cpp
    Constants.cpp
    Flatten.cpp
    Function.cpp
    Globals.cpp
    Instructions.cpp
    Operands.cpp
    Rejoin.cpp
    Serialize.cpp
    Types.cpp
  PUBLIC spvrt_dialect
  PRIVATE spvrt_cfg)
