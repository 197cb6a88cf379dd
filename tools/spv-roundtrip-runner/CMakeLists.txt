spvrt_program(spv-roundtrip-runner SOURCES Main.cpp Replay.cpp Workers.cpp
  PRIVATE CLI11::CLI11 spvrt_bundle spvrt_judge spvrt_report spvrt_vulkan)
target_compile_options(spv-roundtrip-runner PRIVATE -O1) # CLI11 is slow to optimize.
# It is copied to other machines, and a driver may need a newer C++ library than the system's.
target_link_options(spv-roundtrip-runner PRIVATE
  -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)
