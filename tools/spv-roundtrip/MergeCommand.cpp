#include "Commands.h"
#include "ReportOptions.h"
#include "check/corpus/Merge.h"

namespace spvrt::tool {
namespace {

struct Arguments {
  std::vector<std::string> files;
  ReportOptions report;
};

int run(Arguments &arguments) {
  ReportOptions &options = arguments.report;
  if (Result<> ready = options.prepare(); !ready)
    return fail(ready.error());
  for (const std::string &file : arguments.files)
    if (Result<> spared = options.outputs.spare(file); !spared)
      return fail(spared.error());
  Result<report::Report> merged = corpus::merge(arguments.files);
  if (!merged)
    return fail(merged.error());
  merged->strict |= options.strict;
  if (!options.expect.empty())
    for (report::Shader &shader : merged->shaders)
      options.expectations.mark(shader);
  options.terminal() << report::toSummary(*merged, options.style()).substr(1);
  return options.conclude(*merged);
}

} // namespace

Command addMergeCommand(CLI::App &app) {
  auto arguments = std::make_shared<Arguments>();
  CLI::App *parser = app.add_subcommand("merge", "Join the JSON reports of shards");
  parser->add_option("REPORT", arguments->files, "A report of each shard")->required();
  addReportOptions(*parser, arguments->report);
  parser->footer("Example:\n  spv-roundtrip merge shard-*.json --html report.html");
  return {parser, [arguments] { return run(*arguments); }};
}

} // namespace spvrt::tool
