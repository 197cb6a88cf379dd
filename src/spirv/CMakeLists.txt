set(generator ${PROJECT_SOURCE_DIR}/tools/tablegen/grammar.py)
set(tables ${CMAKE_CURRENT_BINARY_DIR}/GrammarTables.inc)
file(GLOB grammars ${SPVRT_GRAMMAR_DIR}/*.grammar.json)
add_custom_command(OUTPUT ${tables}
  COMMAND Python3::Interpreter -B ${generator} ${SPVRT_GRAMMAR_DIR} ${tables}
  DEPENDS ${generator} ${PROJECT_SOURCE_DIR}/tools/tablegen/traits.py ${grammars}
  VERBATIM)

spvrt_library(binary FOLDERS binary SOURCES ${tables}
  PUBLIC spvrt_support SPIRV-Headers::SPIRV-Headers)
spvrt_library(edit FOLDERS edit PUBLIC spvrt_binary)
spvrt_library(lines FOLDERS lines PUBLIC spvrt_support PRIVATE spvrt_edit)
spvrt_library(tools FOLDERS tools PUBLIC spvrt_support PRIVATE spvrt_binary SPIRV-Tools SPIRV-Tools-opt)
spvrt_library(diff FOLDERS diff
  PUBLIC spvrt_support PRIVATE SPIRV-Tools SPIRV-Headers::SPIRV-Headers)
spvrt_library(cfg FOLDERS cfg PUBLIC spvrt_binary)
spvrt_library(structurize FOLDERS structurize PUBLIC spvrt_cfg)
spvrt_library(explain FOLDERS explain PUBLIC spvrt_support PRIVATE spvrt_structurize spvrt_tools)
spvrt_library(repair FOLDERS repair PUBLIC spvrt_explain PRIVATE spvrt_edit spvrt_structurize)
