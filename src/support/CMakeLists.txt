spvrt_library(support FOLDERS . PUBLIC Threads::Threads nlohmann_json::nlohmann_json)
# The capture layer links it into a shared library.
set_target_properties(spvrt_support PROPERTIES POSITION_INDEPENDENT_CODE ON)
set_source_files_properties(Prefix.cpp PROPERTIES
  COMPILE_DEFINITIONS SPVRT_DEPS_PREFIX="${SPVRT_DEPS_PREFIX}")
# Only fmt's headers are used: Format.cpp holds its code.
target_include_directories(spvrt_support SYSTEM PUBLIC
  $<BUILD_INTERFACE:$<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>>)
