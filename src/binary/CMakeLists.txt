set(generator ${PROJECT_SOURCE_DIR}/tools/tablegen/grammar.py)
set(tables ${CMAKE_CURRENT_BINARY_DIR}/GrammarTables.inc)
file(GLOB grammars ${SPVRT_GRAMMAR_DIR}/*.grammar.json)
add_custom_command(OUTPUT ${tables}
  COMMAND Python3::Interpreter ${generator} ${SPVRT_GRAMMAR_DIR} ${tables}
  DEPENDS ${generator} ${grammars}
  VERBATIM)

spvrt_library(binary
  SOURCES Grammar.cpp Module.cpp Writer.cpp ${tables}
  PUBLIC spvrt_support SPIRV-Headers::SPIRV-Headers)
target_include_directories(spvrt_binary PRIVATE ${PROJECT_BINARY_DIR}/src)
