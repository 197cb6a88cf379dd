spvrt_program(spv-roundtrip
  SOURCES
    DiffCommand.cpp
    Main.cpp
    Options.cpp
  PRIVATE CLI11::CLI11 spvrt_diff spvrt_input)
target_compile_definitions(spv-roundtrip PRIVATE SPVRT_VERSION="${PROJECT_VERSION}")
# Only argument parsing is compiled here, and CLI11 is slow to parse and to optimize.
target_precompile_headers(spv-roundtrip PRIVATE <CLI/CLI.hpp>)
target_compile_options(spv-roundtrip PRIVATE -O0)
