// random-programs FIRST COUNT FOLDER writes the programs with those seeds, as SEED.spvasm.

#include "random/Program.h"
#include "support/Files.h"

#include <iostream>

int main(int argc, char **argv) {
  if (argc != 4) {
    std::cerr << "usage: random-programs FIRST-SEED COUNT FOLDER\n";
    return 2;
  }
  std::filesystem::path folder = argv[3];
  std::filesystem::create_directories(folder);
  for (uint32_t seed = std::stoul(argv[1]), end = seed + std::stoul(argv[2]); seed < end; ++seed) {
    auto written = spvrt::writeFile(folder / (std::to_string(seed) + ".spvasm"),
                                    spvrt::random::randomProgram(seed));
    if (!written) {
      std::cerr << written.error().message << "\n";
      return 2;
    }
  }
}
