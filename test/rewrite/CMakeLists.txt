# The driver of the lit tests in glsl/prepare, run/harness and run/instrument.
spvrt_program(rewrite-driver SOURCES Main.cpp
  PRIVATE spvrt_edit spvrt_glsl spvrt_harness spvrt_model spvrt_tools)
target_compile_options(rewrite-driver PRIVATE -O0)
