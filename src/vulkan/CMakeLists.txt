spvrt_vulkan_table(features ${CMAKE_CURRENT_BINARY_DIR}/FeatureTables.inc)

spvrt_library(vulkan
  SOURCES Device.cpp Executor.cpp Features.cpp Instance.cpp Pipeline.cpp Resources.cpp Steps.cpp
          Transfers.cpp FeatureTables.inc
  PUBLIC spvrt_plan
  PRIVATE spvrt_binary ${CMAKE_DL_LIBS})
target_include_directories(spvrt_vulkan PRIVATE ${PROJECT_BINARY_DIR}/src)
target_compile_definitions(spvrt_vulkan PRIVATE SPVRT_DEPS_PREFIX="${SPVRT_DEPS_PREFIX}")
# Feature structs are walked as arrays of flags.
target_compile_options(spvrt_vulkan PRIVATE -fno-strict-aliasing)
target_precompile_headers(spvrt_vulkan PRIVATE Vulkan.h)
