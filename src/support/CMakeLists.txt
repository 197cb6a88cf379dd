spvrt_library(support SOURCES
  Files.cpp
  Process.cpp
  Text.cpp
  Words.cpp
  PUBLIC Threads::Threads
)
