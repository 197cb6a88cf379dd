spvrt_program(spv-roundtrip-opt
  SOURCES Main.cpp Upstream.cpp
  PRIVATE spvrt_cpu_passes MLIRFuncInlinerExtension MLIROptLib MLIRSPIRVTransforms MLIRTransforms
    MLIRAffineTransforms MLIRArithTransforms MLIREmitCTransforms MLIRMathTransforms
    MLIRMemRefTransforms MLIRSCFTransforms MLIRVectorTransforms MLIRArithValueBoundsOpInterfaceImpl
    MLIRAffineToStandard MLIRControlFlowToSCF MLIRSCFToControlFlow MLIRVectorToSCF MLIRArithToEmitC
    MLIRFuncToEmitC MLIRMathToEmitC MLIRMemRefToEmitC MLIRSCFToEmitC
    MLIRReconcileUnrealizedCasts LLVMRemarks)
# A pass plugin takes MLIR's symbols from the program.
set_target_properties(spv-roundtrip-opt PROPERTIES ENABLE_EXPORTS ON)
