#include "Commands.h"
#include "CorpusRun.h"
#include "Isolation.h"
#include "Options.h"
#include "RunOptions.h"
#include "Workers.h"
#include "check/lines/Sources.h"
#include "check/report/Lines.h"
#include "check/report/Terminal.h"
#include "spvrt/Spirv.h"

#include <iostream>

namespace spvrt::tool {
namespace {

struct Arguments : CorpusArguments {
  size_t limit = 10;
};

int run(const Arguments &arguments, Isolated &process) {
  std::array options{arguments.corpus.pool.checks.input, arguments.corpus.pool.checks.input};
  for (size_t side : {0, 1})
    if (Result<> applied = applyInputOptions(arguments.sides[side], options[side]); !applied)
      return fail(applied.error());
  Result<Input> left = process.load(arguments.inputs[0], options[0]);
  if (!left)
    return fail(left.error());
  Result<Input> right = process.load(arguments.against, options[1]);
  if (!right)
    return fail(right.error());
  process.begin("the structural comparison");
  Result<std::vector<Difference>> differences = diff(left->words, right->words, arguments.limit);
  if (!differences)
    return fail({differences.error().kind, arguments.inputs[0] + ", " + arguments.against +
                                               ": error: " + differences.error().message});
  if (differences->empty()) {
    process.begin("writing the output", false);
    std::cout << "the same program\n";
    return ExitSuccess;
  }
  process.begin("looking for source lines");
  lines::LineTable first = lines::linesOfInput(*left, arguments.inputs[0], options[0]);
  lines::LineTable second = lines::linesOfInput(*right, arguments.against, options[1]);
  process.begin("writing the output", false);
  std::string text = "--- " + arguments.inputs[0] + "\n+++ " + arguments.against + "\n";
  for (const Difference &difference : *differences)
    text += toString({difference}) +
            report::toText(lines::linesOfDifference(difference, first, second), 2);
  std::cout << report::printable(text);
  return ExitFailed;
}

} // namespace

Command addDiffCommand(CLI::App &app) {
  auto arguments = std::make_shared<Arguments>();
  CLI::App *parser = app.add_subcommand("diff", "Are two shaders the same program? Runs nothing");
  parser->add_option("A", arguments->inputs.emplace_back(), "A shader, a folder or a manifest")
      ->required();
  parser->add_option("B", arguments->against, "Another")->required();
  parser->add_option("--limit", arguments->limit, "How many differences to show (default: 10)")
      ->type_name("N");
  corpus::PoolOptions &pool = arguments->corpus.pool;
  pool.checks.input.validate = false;
  arguments->corpus.purpose = Job::Purpose::Diff;
  addInputOptions(*parser, pool.checks.input);
  addSideOptions(*parser, arguments->sides);
  addTimeoutOption(*parser, pool.checks.run.timeoutSeconds)->group("Checks");
  addWorkerOptions(*parser, pool);
  addCorpusOptions(*parser, *arguments);
  parser->footer(
      "Examples:\n  spv-roundtrip diff before.spv after.spv\n  spv-roundtrip diff before after");
  return {parser, [arguments, parser, &pool] {
            if (!arguments->isPlainPair() || !arguments->report.json.empty())
              return runCorpus(*arguments, *parser);
            return runIsolated({pool.checks.run.timeoutSeconds, pool.memoryLimitMiB}, "", *parser,
                               [&](Isolated &process) { return run(*arguments, process); });
          }};
}

} // namespace spvrt::tool
