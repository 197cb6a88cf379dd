spvrt_test(run SOURCES BundleTest.cpp NumbersTest.cpp TrialTest.cpp PRIVATE spvrt_run)
