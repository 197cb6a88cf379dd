spvrt_test(interface SOURCES ResourcesTest.cpp StageTest.cpp SynchronizationTest.cpp UsageTest.cpp
  PRIVATE spvrt_prove spvrt_tools)
