spvrt_library(corpus
  SOURCES Corpus.cpp Discover.cpp Expectations.cpp Merge.cpp Pool.cpp Worker.cpp
  PUBLIC spvrt_pipeline)
