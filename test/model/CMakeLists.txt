spvrt_test(model SOURCES EntryTest.cpp LayoutTest.cpp ModuleTest.cpp SlotsTest.cpp TraitsTest.cpp
  ContractTest.cpp
  PRIVATE spvrt_model spvrt_tools)
