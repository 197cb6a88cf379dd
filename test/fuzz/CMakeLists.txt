# spvrt_fuzzer(NAME SOURCE LIBRARIES...) defines fuzz-NAME. Without SPVRT_FUZZ it is only compiled,
# for the warnings and the linter.
function(spvrt_fuzzer name source)
  if(SPVRT_FUZZ)
    spvrt_program(fuzz-${name} SOURCES ${source} PRIVATE ${ARGN})
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz-${name} OBJECT ${source})
    target_link_libraries(fuzz-${name} PRIVATE ${ARGN})
    spvrt_configure(fuzz-${name})
  endif()
endfunction()

spvrt_fuzzer(deserialize Deserialize.cpp spvrt_deserialize spvrt_serialize)
spvrt_fuzzer(serialize Serialize.cpp spvrt_serialize MLIRParser)
target_precompile_headers(fuzz-deserialize REUSE_FROM spvrt_dialect)
target_precompile_headers(fuzz-serialize REUSE_FROM spvrt_dialect)

spvrt_fuzzer(amber Amber.cpp spvrt_amber)
target_compile_definitions(fuzz-amber PRIVATE
  SPVRT_SCRIPT_PATH="${SPVRT_SHARED_DIR}/amber/language/fuzzed.amber")
spvrt_fuzzer(bundle Bundle.cpp spvrt_bundle spvrt_judge spvrt_report)
# Its mutator is mostly JSON, which the sanitizers make slow to compile and to run.
target_compile_options(fuzz-bundle PRIVATE -fno-sanitize=all $<$<NOT:$<BOOL:${SPVRT_FUZZ}>>:-O0>)
