#include "Commands.h"
#include "CrashGuard.h"
#include "Options.h"
#include "spvrt/Spirv.h"

#include <iostream>

namespace spvrt::tool {
namespace {

struct Arguments {
  std::string left, right;
  InputOptions input{.validate = false};
  size_t limit = 10;
};

int run(Arguments &arguments) {
  Result<Input> left = loadGuarded(arguments.left, arguments.input);
  if (!left)
    return fail(left.error());
  Result<Input> right = loadGuarded(arguments.right, arguments.input);
  if (!right)
    return fail(right.error());
  announce(arguments.input.onActivity, "the structural comparison");
  Result<std::vector<Difference>> differences = diff(left->words, right->words, arguments.limit);
  if (!differences)
    return fail({differences.error().kind, arguments.left + ", " + arguments.right +
                                               ": error: " + differences.error().message});
  if (differences->empty()) {
    std::cout << "the same program\n";
    return ExitSuccess;
  }
  std::cout << "--- " << arguments.left << "\n+++ " << arguments.right << "\n"
            << toString(*differences);
  return ExitFailed;
}

} // namespace

Command addDiffCommand(CLI::App &app) {
  auto arguments = std::make_shared<Arguments>();
  CLI::App *parser = app.add_subcommand("diff", "Are two shaders the same program? Runs nothing");
  parser->add_option("A", arguments->left, "A shader")->required();
  parser->add_option("B", arguments->right, "Another")->required();
  parser->add_option("--limit", arguments->limit, "How many differences to show (default: 10)")
      ->type_name("N");
  addInputOptions(*parser, arguments->input);
  parser->footer("Example:\n  spv-roundtrip diff before.spv after.spv");
  return {parser, [arguments] { return run(*arguments); }};
}

} // namespace spvrt::tool
