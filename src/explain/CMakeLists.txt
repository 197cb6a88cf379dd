spvrt_library(explain
  SOURCES Explain.cpp Graphviz.cpp Nest.cpp Rules.cpp Wording.cpp
  PUBLIC spvrt_support
  PRIVATE spvrt_cfg spvrt_validate)
