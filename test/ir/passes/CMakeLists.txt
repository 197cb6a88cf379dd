add_library(swap-plugin MODULE Inputs/Plugin.cpp)
target_link_libraries(swap-plugin PRIVATE spvrt_mlir_headers)
set_target_properties(swap-plugin PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
spvrt_configure(swap-plugin)

spvrt_test(passes SOURCES KernelOpsTest.cpp KernelTest.cpp RandomTest.cpp
  PRIVATE spvrt_random spvrt_judge spvrt_translate spvrt_tools
  PINNED RandomPrograms.StayValidThrough*Passes)

spvrt_test(reference SOURCES KernelWriter.cpp ReferenceTest.cpp
  PRIVATE spvrt_cpu spvrt_edit spvrt_translate spvrt_tools
  PINNED KernelEdges.*/f*:NarrowTypes.*)
add_dependencies(reference-test spv-roundtrip-cpu spv-roundtrip-runner)
