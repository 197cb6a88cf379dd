# A library of its own, so that programs that do not compile for the CPU need no LLVM IR.
spvrt_mlir_library(cpu_passes
  SOURCES
    Arithmetic.cpp
    Composites.cpp
    EmitC.cpp
    Functions.cpp
    Library.cpp
    Memory.cpp
    Module.cpp
    Passes.cpp
    Scalars.cpp
  PUBLIC spvrt_passes
  PRIVATE
    spvrt_flow
    MLIRArithToLLVM
    MLIRControlFlowToLLVM
    MLIREmitCDialect
    MLIRFuncToLLVM
    MLIRReconcileUnrealizedCasts
    MLIRSCFToControlFlow
    LLVMAsmParser
    LLVMBitReader
    LLVMBitWriter
    LLVMCore)
