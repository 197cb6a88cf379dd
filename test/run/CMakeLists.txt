spvrt_test(run SOURCES NumbersTest.cpp TrialTest.cpp PRIVATE spvrt_run)
