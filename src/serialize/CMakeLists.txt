spvrt_mlir_library(serialize
  SOURCES
    Annotations.cpp
    Constants.cpp
    Function.cpp
    Globals.cpp
    Instructions.cpp
    Operands.cpp
    Serialize.cpp
    Types.cpp
  PUBLIC spvrt_dialect
  PRIVATE spvrt_flow)
