cmake_minimum_required(VERSION 3.25)
project(example LANGUAGES CXX)

find_package(spv-roundtrip 0.1 REQUIRED)

add_executable(example Example.cpp)
target_link_libraries(example PRIVATE spvrt::diff spvrt::input spvrt::run spvrt::translate)
target_compile_definitions(example PRIVATE SPVRT_RUNNER="${SPVRT_RUNNER}")
