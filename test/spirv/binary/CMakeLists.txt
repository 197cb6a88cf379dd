spvrt_test(binary SOURCES ModuleTest.cpp PRIVATE spvrt_binary)
