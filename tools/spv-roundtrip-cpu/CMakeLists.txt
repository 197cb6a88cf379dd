# The C++ that the tool writes holds its runtime, so the program holds that as text.
set(parts support/Address.h ir/passes/cpu/RuntimeInterface.h run/cpu/Runtime.h)
list(TRANSFORM parts PREPEND ${PROJECT_SOURCE_DIR}/src/)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${parts})
foreach(part IN LISTS parts)
  file(READ ${part} text)
  string(REGEX REPLACE "#pragma once\n\n|#include \"[^\n]*\n\n" "" text "${text}")
  string(APPEND runtime "${text}\n")
endforeach()
file(CONFIGURE OUTPUT RuntimeText.inc CONTENT "R\"runtime(@runtime@)runtime\"\n" @ONLY)

llvm_map_components_to_libnames(jitLibraries IRReader OrcJIT ScalarOpts nativecodegen)
spvrt_program(spv-roundtrip-cpu
  SOURCES Accesses.cpp Compile.cpp Defined.cpp Extract.cpp Jit.cpp Main.cpp Upstream.cpp
  PRIVATE
    spvrt_cpu_passes spvrt_translate spvrt_mlir_headers
    MLIRBuiltinToLLVMIRTranslation MLIRIndexToLLVM MLIRLLVMToLLVMIRTranslation MLIRMathToFuncs
    MLIRMathToLibm MLIRMathToLLVM MLIRMemRefToLLVM MLIRMemRefTransforms MLIRTargetCpp MLIRUBToLLVM
    MLIRVectorToLLVM MLIRVectorToSCF
    ${jitLibraries} LLVMFrontendOpenMP)
target_include_directories(spv-roundtrip-cpu PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_precompile_headers(spv-roundtrip-cpu REUSE_FROM spvrt_dialect)
