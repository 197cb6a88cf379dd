spvrt_library(support SOURCES
  Files.cpp
  Words.cpp
)
