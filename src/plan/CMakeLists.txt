spvrt_vulkan_table(formats ${CMAKE_CURRENT_BINARY_DIR}/FormatTable.inc)

spvrt_library(plan
  SOURCES Check.cpp Codec.cpp Compare.cpp Expectation.cpp Format.cpp Plan.cpp Scalar.cpp
          FormatTable.inc
  PUBLIC spvrt_support Vulkan::Headers
  PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(spvrt_plan PRIVATE ${PROJECT_BINARY_DIR}/src)
