# None of these links LLVM, so that the runner stays small.
spvrt_vulkan_table(formats ${CMAKE_CURRENT_BINARY_DIR}/FormatTable.inc)
spvrt_library(plan FOLDERS plan SOURCES FormatTable.inc PUBLIC spvrt_model Vulkan::Headers)

spvrt_vulkan_table(features ${CMAKE_CURRENT_BINARY_DIR}/FeatureTables.inc)
spvrt_library(vulkan FOLDERS vulkan SOURCES FeatureTables.inc
  PUBLIC spvrt_plan PRIVATE spvrt_binary spvrt_harness ${CMAKE_DL_LIBS})
# Feature structs are walked as arrays of flags.
target_compile_options(spvrt_vulkan PRIVATE -fno-strict-aliasing)
target_precompile_headers(spvrt_vulkan PRIVATE vulkan/Vulkan.h)

spvrt_library(harness FOLDERS harness harness/stages instrument changes simulate search
  PUBLIC spvrt_plan PRIVATE spvrt_cfg spvrt_edit)
# In the simulator, a product and a sum round one after the other on any machine.
target_compile_options(spvrt_harness PRIVATE -ffp-contract=off)
target_precompile_headers(spvrt_harness PRIVATE
  harness/AnalyzedShader.h <algorithm> <filesystem> <functional>)
spvrt_library(amber FOLDERS amber PUBLIC spvrt_plan)
target_precompile_headers(spvrt_amber PRIVATE amber/Parser.h)
spvrt_library(judge FOLDERS judge PUBLIC spvrt_harness PRIVATE spvrt_binary spvrt_diff)
spvrt_library(cpu FOLDERS cpu PUBLIC spvrt_judge PRIVATE spvrt_binary)
spvrt_library(bundle FOLDERS bundle PUBLIC spvrt_harness PRIVATE spvrt_binary)
