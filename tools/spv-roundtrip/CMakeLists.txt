add_library(spvrt_commands OBJECT
  BundleCommand.cpp
  CaptureCommand.cpp
  CaptureManifest.cpp
  CfgCommand.cpp
  CheckCommand.cpp
  CompareCommand.cpp
  CorpusRun.cpp
  DevicesCommand.cpp
  DiffCommand.cpp
  Isolation.cpp
  Main.cpp
  Manifest.cpp
  Manual.cpp
  MergeCommand.cpp
  Options.cpp
  QualifyCommand.cpp
  RecordCommand.cpp
  ReduceCommand.cpp
  ReportOptions.cpp
  RunCommand.cpp
  RunOptions.cpp
  TranslateCommands.cpp
  Workers.cpp)
set(libraries spvrt_bundle spvrt_explain spvrt_qualify spvrt_reduce spvrt_repair
  tomlplusplus::tomlplusplus)
target_link_libraries(spvrt_commands PRIVATE CLI11::CLI11 ${libraries})
target_compile_definitions(spvrt_commands PRIVATE SPVRT_MLIR_VERSION="${LLVM_PACKAGE_VERSION}")
spvrt_configure(spvrt_commands)
# Only argument parsing is compiled here, and CLI11 is slow to parse and to optimize.
target_precompile_headers(spvrt_commands PRIVATE <CLI/CLI.hpp>)
target_compile_options(spvrt_commands PRIVATE -O0)

# The linker keeps the first copy of an inline function that it meets, and all libraries then call
# that. So the commands, which are not optimized, come after the libraries that they share most with.
set(objects corpus check report support judge harness plan prove model commands)
list(TRANSFORM objects REPLACE ".+" "$<TARGET_OBJECTS:spvrt_\\0>")
spvrt_program(spv-roundtrip SOURCES Optimized.cpp Prefault.cpp ${objects} PRIVATE ${libraries})
# Relocating MLIR's tables would take a fifth of the time of a small import.
target_link_options(spv-roundtrip PRIVATE -no-pie)
if(SPVRT_ALLOCATOR)
  find_library(allocator ${SPVRT_ALLOCATOR} NO_CACHE REQUIRED)
  target_link_libraries(spv-roundtrip PRIVATE ${allocator})
endif()
add_dependencies(spv-roundtrip spv-roundtrip-layer spv-roundtrip-runner)
