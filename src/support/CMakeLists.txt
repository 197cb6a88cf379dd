spvrt_library(support SOURCES
  Files.cpp
  Process.cpp
  Words.cpp
  PUBLIC Threads::Threads
)
