# Each folder uses only those before it, which tools/layers.py checks.
add_subdirectory(support)
add_subdirectory(spirv)
add_subdirectory(model)
add_subdirectory(glsl)
add_subdirectory(ir)
add_subdirectory(prove)
add_subdirectory(run)
add_subdirectory(check)
