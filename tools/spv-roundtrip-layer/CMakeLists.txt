# The Vulkan layer of `capture`. That command looks for it in lib/spv-roundtrip, beside its own folder.
add_library(spv-roundtrip-layer MODULE Commands.cpp Loader.cpp Recorder.cpp Shaders.cpp)
target_link_libraries(spv-roundtrip-layer PRIVATE spvrt_support Vulkan::Headers)
spvrt_configure(spv-roundtrip-layer)
set(folder ${PROJECT_BINARY_DIR}/lib/spv-roundtrip)
set_target_properties(spv-roundtrip-layer PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${folder} CXX_VISIBILITY_PRESET hidden)
# It lives in other programs, so it shares no C++ library with them. It stays loaded between their
# instances, which keeps what it has seen.
target_link_options(spv-roundtrip-layer PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--gc-sections LINKER:--as-needed LINKER:-z,nodelete
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
configure_file(Layer.json ${folder}/spv-roundtrip-layer.json COPYONLY)
