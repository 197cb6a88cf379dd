find_package(GTest REQUIRED)
find_program(SPVRT_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
find_program(SPVRT_SPIRV_AS spirv-as REQUIRED)
cmake_path(GET SPVRT_SPIRV_AS PARENT_PATH SPVRT_KHRONOS_TOOLS_DIR)
cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH parent)
set(SPVRT_SHARED_DIR ${parent}/shared CACHE PATH "The public test sets; their tests skip without it")

# spvrt_test(NAME SOURCES ... [PRIVATE ...] [PINNED TEST]) defines the GoogleTest program NAME-test.
# TEST needs the versions of third_party/conda.txt, and is otherwise reported as not run.
function(spvrt_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" PINNED "")
  spvrt_program(${name}-test ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name}-test PRIVATE GTest::gmock GTest::gtest_main)
  target_include_directories(${name}-test PRIVATE ${PROJECT_SOURCE_DIR}/test)
  target_compile_options(${name}-test PRIVATE -O0) # Tests take longer to optimize than to run.
  target_compile_definitions(${name}-test PRIVATE SPVRT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  if(arg_PINNED AND NOT SPVRT_DEPS_PREFIX)
    add_test(NAME ${name} COMMAND ${name}-test --gtest_filter=-${arg_PINNED})
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "Running 0 tests")
    add_test(NAME ${arg_PINNED} COMMAND ${name}-test --gtest_filter=${arg_PINNED})
    set_tests_properties(${arg_PINNED} PROPERTIES DISABLED ON)
  else()
    add_test(NAME ${name} COMMAND ${name}-test)
  endif()
endfunction()

add_subdirectory(support)
add_subdirectory(spirv/binary)
add_subdirectory(model)
add_subdirectory(run)
add_subdirectory(rewrite)
add_subdirectory(check)
add_subdirectory(capture)
add_subdirectory(ir/translate)
add_subdirectory(random)
add_subdirectory(ir/passes)
add_subdirectory(spirv/explain)
add_subdirectory(spirv/repair)
add_subdirectory(spirv/diff)
add_subdirectory(prove)
add_subdirectory(fuzz)
# Not with the other programs, which are installed.
add_subdirectory(${PROJECT_SOURCE_DIR}/tools/bench bench)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME lit COMMAND ${SPVRT_LIT} -sv --no-progress-bar --show-unsupported
  ${CMAKE_CURRENT_BINARY_DIR})
set_tests_properties(lit PROPERTIES TIMEOUT 3000)

# Compiled here for the warnings and the linter. install/install.test builds it as a user would.
add_library(example OBJECT ${PROJECT_SOURCE_DIR}/docs/example/Example.cpp)
target_link_libraries(example PRIVATE spvrt_check)
target_compile_definitions(example PRIVATE SPVRT_RUNNER="")
spvrt_configure(example)
