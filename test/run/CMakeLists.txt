spvrt_test(run SOURCES BundleTest.cpp DecideTest.cpp HarnessTest.cpp NumbersTest.cpp JudgeTest.cpp
  PRIVATE spvrt_bundle spvrt_judge spvrt_tools)
spvrt_test(search SOURCES search/SearchTest.cpp PRIVATE spvrt_glsl spvrt_harness)
spvrt_test(conformance SOURCES simulate/ConformanceTest.cpp
  PRIVATE spvrt_amber spvrt_harness spvrt_input spvrt_tools)
target_compile_definitions(conformance-test PRIVATE SPVRT_SHARED_DIR="${SPVRT_SHARED_DIR}")

# A Vulkan driver for the tests in gpu/, which need the lavapipe of third_party/conda.txt.
add_library(simulated-gpu MODULE gpu/Addresses.cpp gpu/Claims.cpp gpu/Driver.cpp gpu/Execution.cpp
  gpu/Hardware.cpp gpu/Shaders.cpp)
target_link_libraries(simulated-gpu PRIVATE SPIRV-Headers::SPIRV-Headers Vulkan::Headers ${CMAKE_DL_LIBS})
target_include_directories(simulated-gpu PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_BINARY_DIR}/src)
target_compile_options(simulated-gpu PRIVATE -O0)
add_dependencies(simulated-gpu spvrt_vulkan) # For its tables.
spvrt_configure(simulated-gpu)
file(GENERATE OUTPUT simulated-gpu.json CONTENT [[{"file_format_version": "1.0.1",
  "ICD": {"api_version": "1.4.0", "library_path": "$<TARGET_FILE:simulated-gpu>"}}]])
