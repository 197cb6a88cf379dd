// Takes a shader to MLIR and back, and checks the result statically and on Vulkan.

#include <spvrt/Check.h>

#include <iostream>

namespace {

template <typename T>
T valueOf(spvrt::Result<T> result) {
  if (!result) {
    std::cerr << result.error().message << "\n";
    std::exit(1);
  }
  return *std::move(result);
}

} // namespace

int main(int argc, char **argv) {
  if (argc != 2) {
    std::cerr << "usage: example SHADER\n";
    return 2;
  }
  spvrt::Words before = valueOf(spvrt::loadInput(argv[1])).words;
  std::string mlir = valueOf(spvrt::importModule(before));
  spvrt::Words after = valueOf(spvrt::exportModule(mlir, "module.mlir"));
  std::cout << "differences: " << valueOf(spvrt::diff(before, after)).size() << "\n";

  spvrt::run::Session session(SPVRT_RUNNER);
  spvrt::run::Candidate candidate{"run", after, ""};
  spvrt::Verdict verdict = valueOf(session.compare(before, {&candidate, 1}, {})).front();
  std::cout << "run: " << spvrt::toString(verdict.status) << "\n";

  // Or all of that, and the way back to GLSL, in one call.
  for (const spvrt::report::Check &check : valueOf(spvrt::checkFile(argv[1], {}, session)).checks)
    std::cout << check.name << " " << spvrt::toString(check.status) << "\n";
}
