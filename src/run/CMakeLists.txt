spvrt_library(run
  SOURCES Bundle.cpp Differences.cpp Judge.cpp Pictures.cpp Run.cpp Runner.cpp Trial.cpp Verdict.cpp
  PUBLIC spvrt_harness
  PRIVATE spvrt_binary nlohmann_json::nlohmann_json)
# These two spend no time worth optimizing, and JSON is slow to optimize.
set_source_files_properties(Bundle.cpp Verdict.cpp PROPERTIES COMPILE_OPTIONS -O0)
