spvrt_test(repair SOURCES Reference.cpp RepairTest.cpp
  PRIVATE spvrt_binary spvrt_random spvrt_repair spvrt_tools
  PINNED Repair/*)
