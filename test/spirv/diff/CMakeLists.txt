spvrt_test(diff SOURCES DiffTest.cpp PRIVATE spvrt_diff spvrt_tools)
