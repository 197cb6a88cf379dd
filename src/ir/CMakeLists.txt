set(generator ${PROJECT_SOURCE_DIR}/tools/tablegen/upstream_ops.py)
set(table ${CMAKE_CURRENT_BINARY_DIR}/UpstreamOps.inc)
set(grammar ${SPVRT_GRAMMAR_DIR}/spirv.core.grammar.json)
list(GET MLIR_INCLUDE_DIRS 0 mlirInclude)
add_custom_command(OUTPUT ${table}
  COMMAND Python3::Interpreter ${generator} $<TARGET_FILE:llvm-tblgen> ${mlirInclude} ${grammar} ${table}
  DEPENDS ${generator} ${grammar} ${mlirInclude}/mlir/Dialect/SPIRV/IR/SPIRVOps.td
  VERBATIM)

spvrt_library(dialect
  FOLDERS dialect SOURCES ${table}
  PUBLIC spvrt_binary spvrt_mlir_headers MLIRSPIRVDialect)

# SPIRVOps.h takes ten times as long to parse as a typical file that includes it takes to compile.
target_precompile_headers(spvrt_dialect PRIVATE
  <mlir/Dialect/SPIRV/IR/SPIRVDialect.h>
  <mlir/Dialect/SPIRV/IR/SPIRVOps.h>
  <mlir/IR/Builders.h>
  <llvm/ADT/StringExtras.h>
  <algorithm>
  <span>
  <variant>)

# Like spvrt_library, for one whose sources include the SPIR-V dialect.
function(spvrt_mlir_library name)
  spvrt_library(${name} ${ARGN})
  target_precompile_headers(spvrt_${name} REUSE_FROM spvrt_dialect)
endfunction()

spvrt_mlir_library(flatten FOLDERS flatten PUBLIC spvrt_cfg spvrt_dialect)
spvrt_mlir_library(deserialize FOLDERS deserialize PUBLIC spvrt_dialect PRIVATE spvrt_cfg)
spvrt_mlir_library(serialize FOLDERS serialize PUBLIC spvrt_dialect PRIVATE spvrt_flatten)
spvrt_mlir_library(passes FOLDERS passes passes/kernel passes/protect passes/scf
  PUBLIC spvrt_dialect
  PRIVATE spvrt_deserialize spvrt_flatten spvrt_repair spvrt_serialize
    MLIRAffineToStandard MLIRAffineTransforms MLIRArithToSPIRV
    MLIRArithTransforms MLIRControlFlowToSCF MLIRFuncToSPIRV MLIRGPUToSPIRV MLIRIndexToSPIRV
    MLIRMathToSPIRV MLIRMathTransforms MLIRMemRefToSPIRV MLIRSCFTransforms MLIRSCFUtils
    MLIRSPIRVTransforms MLIRTensorDialect MLIRUBToSPIRV MLIRVectorToSPIRV MLIRVectorTransforms)
# A library of its own, so that programs that do not compile for the CPU need no LLVM IR.
spvrt_mlir_library(cpu_passes FOLDERS passes/cpu
  PUBLIC spvrt_passes
  PRIVATE spvrt_flatten MLIRArithToLLVM MLIRControlFlowToLLVM MLIREmitCDialect MLIRFuncToLLVM
    MLIRSCFToControlFlow MLIRSPIRVToLLVM MLIRUBToLLVM LLVMAsmParser LLVMBitReader
    LLVMBitWriter LLVMCore)
spvrt_mlir_library(upstream FOLDERS upstream
  PUBLIC spvrt_dialect PRIVATE spvrt_deserialize spvrt_edit spvrt_tools MLIRSPIRVSerialization)
spvrt_mlir_library(translate FOLDERS translate
  PUBLIC spvrt_support
  PRIVATE spvrt_deserialize spvrt_passes spvrt_serialize spvrt_upstream MLIRParser MLIRBytecodeWriter)
