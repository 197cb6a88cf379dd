spvrt_test(capture SOURCES FossilizeTest.cpp PRIVATE spvrt_capture)

# The program that capture.test runs under the layer. It needs the Vulkan of third_party/conda.txt.
if(SPVRT_DEPS_PREFIX)
  add_executable(application Application.cpp)
  target_link_libraries(application PRIVATE Vulkan::Headers ${CMAKE_DL_LIBS})
  target_compile_options(application PRIVATE -O0)
  set_target_properties(application PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  spvrt_configure(application)
endif()
