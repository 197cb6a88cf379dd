set(generator ${PROJECT_SOURCE_DIR}/tools/tablegen/upstream_ops.py)
set(table ${CMAKE_CURRENT_BINARY_DIR}/UpstreamOps.inc)
set(grammar ${SPVRT_GRAMMAR_DIR}/spirv.core.grammar.json)
list(GET MLIR_INCLUDE_DIRS 0 mlirInclude)
add_custom_command(OUTPUT ${table}
  COMMAND Python3::Interpreter ${generator} $<TARGET_FILE:llvm-tblgen> ${mlirInclude} ${grammar} ${table}
  DEPENDS ${generator} ${grammar} ${mlirInclude}/mlir/Dialect/SPIRV/IR/SPIRVOps.td
  VERBATIM)

spvrt_library(dialect
  SOURCES Attributes.cpp Dialect.cpp ExtensionOps.cpp Registration.cpp UpstreamOps.cpp ${table}
  PUBLIC spvrt_binary spvrt_mlir_headers MLIRSPIRVDialect)
target_include_directories(spvrt_dialect PRIVATE ${PROJECT_BINARY_DIR}/src)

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
