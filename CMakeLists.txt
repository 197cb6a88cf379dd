cmake_minimum_required(VERSION 3.25)
project(spv-roundtrip VERSION 0.2.0 LANGUAGES C CXX)

option(SPVRT_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SPVRT_FUZZ "Build with sanitizers, and link the targets of test/fuzz with libFuzzer" OFF)
option(SPVRT_WERROR "Treat compiler warnings as errors" OFF)
set(SPVRT_ALLOCATOR "" CACHE STRING
    "A library that replaces malloc in spv-roundtrip, such as jemalloc, which speeds up MLIR")
set(SPVRT_DEPS_PREFIX "" CACHE PATH
    "A prefix with the Khronos libraries, a Vulkan loader and lavapipe, searched first")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(third_party/cmake/Dependencies.cmake)
include(cmake/Targets.cmake)
if(SPVRT_FUZZ)
  add_compile_options(-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=undefined
    -fno-sanitize-coverage=stack-depth -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

add_subdirectory(src)
add_subdirectory(tools)
include(cmake/Install.cmake)
if(SPVRT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
