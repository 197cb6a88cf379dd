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

spvrt_fuzzer(deserialize Deserialize.cpp spvrt_deserialize spvrt_serialize spvrt_tools)
spvrt_fuzzer(serialize Serialize.cpp spvrt_serialize spvrt_translate MLIRParser)
spvrt_fuzzer(passes Passes.cpp spvrt_passes spvrt_tools spvrt_translate MLIRTransforms)
foreach(name deserialize serialize passes)
  target_precompile_headers(fuzz-${name} REUSE_FROM spvrt_dialect)
endforeach()
spvrt_fuzzer(prepare Prepare.cpp spvrt_edit spvrt_glsl spvrt_model spvrt_tools)
spvrt_fuzzer(instrument Instrument.cpp spvrt_binary spvrt_harness spvrt_tools)

spvrt_fuzzer(amber Amber.cpp spvrt_amber)
target_compile_definitions(fuzz-amber PRIVATE
  SPVRT_SCRIPT_PATH="${SPVRT_SHARED_DIR}/amber/language/fuzzed.amber")
spvrt_fuzzer(fossilize Fossilize.cpp spvrt_capture)
spvrt_fuzzer(bundle Bundle.cpp spvrt_bundle spvrt_judge spvrt_report spvrt_tools)
spvrt_fuzzer(reports Reports.cpp spvrt_corpus)
# Their mutator is mostly JSON, which the sanitizers make slow to compile and to run.
foreach(name bundle reports)
  target_compile_options(fuzz-${name} PRIVATE -fno-sanitize=all $<$<NOT:$<BOOL:${SPVRT_FUZZ}>>:-O0>)
endforeach()
