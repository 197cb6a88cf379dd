spvrt_library(diff
  SOURCES Colors.cpp Describe.cpp Diff.cpp Matcher.cpp Normalize.cpp Program.cpp
  PUBLIC spvrt_support
  PRIVATE SPIRV-Tools SPIRV-Headers::SPIRV-Headers)
