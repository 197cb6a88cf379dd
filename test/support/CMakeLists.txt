spvrt_test(support SOURCES CodecTest.cpp FilesTest.cpp MailboxTest.cpp PRIVATE spvrt_support)
