spvrt_program(spv-roundtrip-opt
  SOURCES Main.cpp
  PRIVATE spvrt_cpu_passes MLIRFuncInlinerExtension MLIROptLib MLIRSPIRVTransforms MLIRTransforms
    LLVMRemarks)
# A pass plugin takes MLIR's symbols from the program.
set_target_properties(spv-roundtrip-opt PROPERTIES ENABLE_EXPORTS ON)
