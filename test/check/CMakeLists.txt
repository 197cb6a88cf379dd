spvrt_test(check SOURCES CompareTest.cpp PRIVATE spvrt_check)
add_dependencies(check-test spv-roundtrip-runner)
