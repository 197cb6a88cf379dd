spvrt_mlir_library(passes
  SOURCES
    Passes.cpp
    kernel/Kernel.cpp
    kernel/Vectors.cpp
    protect/Protect.cpp
    scf/Lift.cpp
    scf/Lower.cpp
    scf/Slots.cpp
    scf/Tidy.cpp
    scf/Values.cpp
  PUBLIC spvrt_dialect
  PRIVATE
    spvrt_flow
    MLIRArithToSPIRV
    MLIRFuncToSPIRV
    MLIRGPUToSPIRV
    MLIRIndexToSPIRV
    MLIRMathToSPIRV
    MLIRMemRefToSPIRV
    MLIRSCFTransforms
    MLIRSPIRVTransforms
    MLIRUBToSPIRV
    MLIRVectorToSPIRV)

add_subdirectory(cpu)
