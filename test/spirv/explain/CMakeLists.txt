spvrt_test(explain SOURCES AgreementTest.cpp
  PRIVATE spvrt_cfg spvrt_explain spvrt_random spvrt_tools
  PINNED Explain.AgreesWithTheValidatorOnMutants)
