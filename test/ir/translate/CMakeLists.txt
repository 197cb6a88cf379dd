spvrt_test(translate SOURCES GrammarTest.cpp HistoryTest.cpp
  PRIVATE spvrt_translate spvrt_binary spvrt_diff spvrt_tools
  PINNED Grammar.EveryEnumerant)
