spvrt_test(support SOURCES FilesTest.cpp PRIVATE spvrt_support)
