spvrt_program(spv-roundtrip
  SOURCES
    Optimized.cpp # First, see there.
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
    Workers.cpp
  PRIVATE CLI11::CLI11 spvrt_bundle spvrt_explain spvrt_qualify spvrt_reduce spvrt_repair
    tomlplusplus::tomlplusplus)
target_compile_definitions(spv-roundtrip PRIVATE
  SPVRT_MLIR_VERSION="${LLVM_PACKAGE_VERSION}")
# Only argument parsing is compiled here, and CLI11 is slow to parse and to optimize.
target_precompile_headers(spv-roundtrip PRIVATE <CLI/CLI.hpp>)
target_compile_options(spv-roundtrip PRIVATE -O0)
set_source_files_properties(Optimized.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
# Relocating MLIR's tables would take a fifth of the time of a small import.
target_link_options(spv-roundtrip PRIVATE -no-pie)
if(SPVRT_ALLOCATOR)
  find_library(allocator ${SPVRT_ALLOCATOR} NO_CACHE REQUIRED)
  target_link_libraries(spv-roundtrip PRIVATE ${allocator})
endif()
add_dependencies(spv-roundtrip spv-roundtrip-layer spv-roundtrip-runner)
