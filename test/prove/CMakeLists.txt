spvrt_test(interface
  SOURCES interface/QualifiersTest.cpp interface/ResourcesTest.cpp interface/StageTest.cpp
    interface/SynchronizationTest.cpp interface/UsageTest.cpp
  PRIVATE spvrt_prove spvrt_tools)
spvrt_test(prove SOURCES ProofTest.cpp RulesTest.cpp SolverTest.cpp PRIVATE spvrt_glsl spvrt_solve spvrt_tools
  PINNED Traps.NoneIsProved)
# It tries every value of its unknowns.
set_source_files_properties(RulesTest.cpp PROPERTIES COMPILE_OPTIONS -O1)
