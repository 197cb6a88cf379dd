spvrt_test(translate SOURCES GrammarTest.cpp PRIVATE spvrt_translate spvrt_binary spvrt_diff
  PINNED Grammar.EveryEnumerant)
