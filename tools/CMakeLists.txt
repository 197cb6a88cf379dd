# Each program has a folder here. The generators in tablegen/ are run by the libraries they serve.
add_subdirectory(spv-roundtrip)
add_subdirectory(spv-roundtrip-runner)
add_subdirectory(spv-roundtrip-opt)
add_subdirectory(spv-roundtrip-cpu)
add_subdirectory(spv-roundtrip-layer)
