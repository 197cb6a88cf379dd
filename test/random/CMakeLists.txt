spvrt_library(random SOURCES Graph.cpp Program.cpp)
target_include_directories(spvrt_random PUBLIC ${PROJECT_SOURCE_DIR}/test)

spvrt_program(random-programs SOURCES Main.cpp PRIVATE spvrt_random spvrt_support)
spvrt_test(random SOURCES RandomTest.cpp
  PRIVATE spvrt_random spvrt_translate spvrt_tools spvrt_diff
  PINNED RandomPrograms.ComeBackAsTheSameProgram)
