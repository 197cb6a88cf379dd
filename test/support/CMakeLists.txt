spvrt_test(support SOURCES CodecTest.cpp FilesTest.cpp PRIVATE spvrt_support)
