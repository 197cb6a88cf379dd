# Each folder uses only those before it, which tools/layers.py checks.
add_subdirectory(support)
add_subdirectory(spirv)
add_subdirectory(model)
add_subdirectory(glsl)
add_subdirectory(ir)
add_subdirectory(prove)
add_subdirectory(run)
add_subdirectory(check)

# To parse these takes a third of the time of a typical file. The other libraries have precompiled
# headers of their own, or other flags.
target_precompile_headers(spvrt_binary PRIVATE
  <algorithm> <chrono> <deque> <filesystem> <functional> <map> <memory> <ranges> <set> <span>
  <unordered_map> <variant> <fmt/core.h> <nlohmann/json.hpp>)
foreach(library IN ITEMS edit lines tools diff cfg structurize explain repair model glsl prove solve
    plan judge cpu bundle report input corpus reduce qualify)
  target_precompile_headers(spvrt_${library} REUSE_FROM spvrt_binary)
endforeach()
