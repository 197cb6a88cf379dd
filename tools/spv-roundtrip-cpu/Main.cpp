// Compiles and runs compute shaders for the CPU, in a process of its own, so that the main tool
// starts without LLVM's code generator.
//
//   spv-roundtrip-cpu llvm|c ENTRY [SPEC-ID=BITS...] < module.mlir > code
//   spv-roundtrip-cpu llvm KERNEL < kernel.mlir > code.ll
//   spv-roundtrip-cpu run code.ll < inputs > outputs

#include "Commands.h"
#include "ir/passes/cpu/RuntimeInterface.h"
#include "support/Files.h"

#include <iostream>

namespace {

using namespace spvrt;

Result<int> dispatch(llvm::ArrayRef<char *> arguments) {
  Error usage{ErrorKind::Usage,
              "usage: spv-roundtrip-cpu llvm|c ENTRY [SPEC-ID=BITS...], or run FILE.ll"};
  llvm::StringRef command = arguments.size() < 2 ? "" : arguments[0];
  if (command == "run")
    return cpu::runWithJit(arguments[1]);
  if (command != "llvm" && command != "c")
    return usage;
  ScalarizeOptions options{arguments[1]};
  for (llvm::StringRef argument : arguments.drop_front(2)) {
    uint32_t id = 0;
    auto [key, value] = argument.split('=');
    if (key.getAsInteger(0, id) || value.getAsInteger(0, options.specializations[id]))
      return usage;
  }
  Result<std::string> text = readFile("-");
  if (text)
    text = cpu::compile(*text, command == "llvm", options);
  if (!text)
    return text.error();
  SPVRT_TRY(writeFile("-", *text));
  return 0;
}

} // namespace

int main(int argc, char **argv) {
  Result<int> status = dispatch(llvm::ArrayRef(argv, argc).drop_front());
  if (status)
    return *status;
  std::cerr << status.error().message << "\n";
  return status.error().kind == ErrorKind::Unsupported ? cpu::kFaultStatus : 2;
}
