spvrt_program(spv-roundtrip-bench
  SOURCES Heap.cpp Jobs.cpp Main.cpp
  PRIVATE
    spvrt_deserialize spvrt_diff spvrt_explain spvrt_serialize spvrt_solve spvrt_translate
    MLIRSPIRVDeserialization MLIRSPIRVSerialization SPIRV-Tools-opt)
target_precompile_headers(spv-roundtrip-bench REUSE_FROM spvrt_dialect)
set_target_properties(spv-roundtrip-bench PROPERTIES EXCLUDE_FROM_ALL ON)
