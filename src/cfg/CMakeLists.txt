spvrt_library(cfg
  SOURCES ConstructTree.cpp Digraph.cpp Function.cpp
  PUBLIC spvrt_binary)
