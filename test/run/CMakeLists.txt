spvrt_test(run SOURCES BundleTest.cpp NumbersTest.cpp JudgeTest.cpp
  PRIVATE spvrt_bundle spvrt_judge)
