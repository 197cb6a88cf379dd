#include "Commands.h"
#include "CrashGuard.h"
#include "Options.h"
#include "RunOptions.h"
#include "support/Files.h"

#include <iostream>

namespace spvrt::tool {
namespace {

struct Arguments {
  std::string left, right, json, keep;
  InputOptions input;
  run::Options run;
};

int compare(Arguments &arguments) {
  Result<Input> left = loadGuarded(arguments.left, arguments.input);
  if (!left)
    return fail(left.error());
  Result<Input> right = loadGuarded(arguments.right, arguments.input);
  if (!right)
    return fail(right.error());
  announce(arguments.input.onActivity, "the comparison");
  arguments.run.entryPoint = arguments.input.entryPoint;
  arguments.run.keep = arguments.keep;
  run::Candidate candidate{"run", right->words, arguments.input.entryPoint};
  auto verdicts = run::Session().compare(left->words, {&candidate, 1}, arguments.run);
  if (!verdicts)
    return fail({verdicts.error().kind, arguments.left + ": error: " + verdicts.error().message});

  const run::Verdict &verdict = verdicts->front();
  run::Checks checks{arguments.left, {{"run", verdict}}};
  std::ostream &out = arguments.json == "-" ? std::cerr : std::cout;
  out << run::toText({arguments.left + " and " + arguments.right, checks.verdicts})
      << "device: " << verdict.device << ", " << verdict.driver << "\n";
  if (!arguments.json.empty())
    if (Result<> written = writeFile(arguments.json, run::toJson({checks})); !written)
      return fail(written.error());
  if (verdict.status == Status::Pass)
    return ExitSuccess;
  return verdict.status == Status::Fail ? ExitFailed : ExitUndecided;
}

} // namespace

Command addCompareCommand(CLI::App &app) {
  auto arguments = std::make_shared<Arguments>();
  CLI::App *parser = app.add_subcommand("compare", "Do two shaders give the same bits on Vulkan?");
  parser->add_option("A", arguments->left, "A shader, for which inputs are generated")->required();
  parser->add_option("B", arguments->right, "Another version of it")->required();
  parser->add_option("--json", arguments->json, "Write the verdict as JSON")->type_name("FILE");
  parser->add_option("--keep", arguments->keep, "Save before, after and difference pictures")
      ->type_name("DIR");
  addInputOptions(*parser, arguments->input);
  addRunOptions(*parser, arguments->run);
  parser->footer("Exit status: 0 the same bits, 1 a difference or an invalid shader, 2 wrong usage,"
                 "\n3 inconclusive or skipped.\n\n"
                 "Example:\n  spv-roundtrip compare shader.spv optimized.spv --keep pictures");
  return {parser, [arguments] { return compare(*arguments); }};
}

} // namespace spvrt::tool
