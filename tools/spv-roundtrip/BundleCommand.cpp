#include "Commands.h"
#include "CrashGuard.h"
#include "Options.h"
#include "RunOptions.h"
#include "corpus/Discover.h"
#include "pipeline/ScriptModules.h"
#include "run/Bundle.h"
#include "support/Files.h"

#include <deque>
#include <iostream>

namespace spvrt::tool {
namespace {

struct Arguments {
  std::vector<std::string> inputs;
  std::string output, against;
  bool noGlsl = false;
  InputOptions input;
  run::Options run;
};

/// The versions that the main job would compare with one shader.
struct Versions {
  std::vector<run::Candidate> candidates;
  std::deque<Words> storage;

  void add(std::string name, Words words, std::string entryPoint = {}) {
    candidates.push_back(
        {std::move(name), storage.emplace_back(std::move(words)), std::move(entryPoint)});
  }
};

Result<> addLegs(Versions &versions, const std::string &path, const Input &input,
                 const Arguments &arguments, const OnActivity &onActivity) {
  MlirLeg mlir = throughMlir(input.words, input.rules, onActivity);
  if (!mlir.failure.empty())
    return Error{ErrorKind::InvalidInput, path + ": error: " + mlir.failure};
  versions.add("run", mlir.words);
  for (const EntryPoint &entry : findEntryPoints(mlir.words)) {
    const std::string &wanted = arguments.input.entryPoint;
    if (arguments.noGlsl || (!wanted.empty() && entry.name != wanted))
      continue;
    GlslLeg glsl = throughGlsl(mlir.words, input.rules, entry, onActivity);
    size_t number = versions.candidates.size();
    if (glsl.status == Status::Pass)
      versions.add(number == 1 ? "glsl_run" : "glsl_run-" + std::to_string(number), glsl.words,
                   entry.name);
    else
      std::cerr << path << ": note: glsl_run is left out: " << glsl.reason << "\n";
  }
  return {};
}

Result<run::BundledShader> prepareScript(const std::string &path, const Arguments &arguments) {
  if (!arguments.against.empty())
    return Error{ErrorKind::Usage, path + ": error: --against takes shaders, not scripts"};
  Result<std::string> bytes = readFile(path);
  Result<ScriptModules> modules =
      bytes ? ScriptModules::load(*bytes, path, arguments.input) : bytes.error();
  if (!modules && modules.error().kind == ErrorKind::Unsupported) {
    plan::Job skipped{.refusal = {Status::Skipped, modules.error().message},
                      .candidates = {{0, "run"}, {1, "expect"}}};
    return run::BundledShader{path, {"run", "expect"}, {skipped}};
  }
  if (!modules)
    return modules.error();
  const OnActivity &onActivity = arguments.input.onActivity;
  if (report::Check mlir = modules->throughMlir(onActivity); mlir.status == Status::Fail)
    return Error{ErrorKind::InvalidInput, path + ": error: " + mlir.reason};
  if (!arguments.noGlsl && modules->throughGlsl(onActivity).status == Status::Pass)
    return run::BundledShader{path, {"run", "glsl_run", "expect"}, {modules->makeJob(true)}};
  return run::BundledShader{path, {"run", "expect"}, {modules->makeJob(false)}};
}

Result<run::BundledShader> prepare(const std::string &path, Arguments &arguments) {
  OnActivity onActivity = arguments.input.onActivity = guardAgainstCrashes(path);
  if (amber::isScript(path, ""))
    return prepareScript(path, arguments);
  Result<Input> input = loadInput(path, arguments.input);
  if (!input)
    return input.error();
  Versions versions;
  if (arguments.against.empty()) {
    SPVRT_TRY(addLegs(versions, path, *input, arguments, onActivity));
  } else {
    Result<Input> other = loadInput(arguments.against, arguments.input);
    if (!other)
      return other.error();
    versions.add("run", other->words, arguments.input.entryPoint);
  }
  auto jobs = harness::makeJobs(input->words, versions.candidates, arguments.input.entryPoint,
                                arguments.run.inputs);
  if (!jobs)
    return Error{jobs.error().kind, path + ": error: " + jobs.error().message};
  run::BundledShader shader{.path = path, .jobs = std::move(*jobs)};
  for (const run::Candidate &candidate : versions.candidates)
    shader.checks.push_back(candidate.name);
  return shader;
}

int bundle(Arguments &arguments) {
  auto entries = corpus::discover(arguments.inputs, arguments.output);
  if (!entries)
    return fail(entries.error());
  if (!arguments.against.empty() && entries->size() != 1)
    return fail({ErrorKind::Usage, "error: --against needs exactly one input"});
  Result<run::BundleWriter> writer = run::BundleWriter::create(arguments.output, arguments.run);
  if (!writer)
    return fail(writer.error());

  int status = ExitSuccess;
  size_t count = 0;
  for (const corpus::Entry &entry : *entries) {
    Result<run::BundledShader> shader = prepare(entry.path, arguments);
    if (!shader)
      status = std::max(status, fail(shader.error()));
    else if (Result<> added = writer->add(*shader); !added)
      return fail(added.error());
    else
      ++count;
  }
  if (count == 0)
    return status;
  if (Result<> finished = writer->finish(); !finished)
    return fail(finished.error());
  std::cout << count << " of " << entries->size() << " shaders bundled; replay them with: "
            << "spv-roundtrip-runner " << arguments.output << "\n";
  return status;
}

} // namespace

Command addBundleCommand(CLI::App &app) {
  auto arguments = std::make_shared<Arguments>();
  CLI::App *parser = app.add_subcommand(
      "bundle", "Save the runs of some shaders, for spv-roundtrip-runner on another machine");
  parser->add_option("INPUT", arguments->inputs, "Shaders, or folders to search")->required();
  parser->add_option("-o,--output", arguments->output, "The folder to write")
      ->type_name("DIR")
      ->required();
  parser->add_flag("--no-glsl", arguments->noGlsl, "Do not go back to GLSL");
  parser->add_option("--against", arguments->against, "Compare with this, not with the round trip")
      ->type_name("SHADER");
  addInputOptions(*parser, arguments->input);
  addRunOptions(*parser, arguments->run);
  // These are chosen where the bundle is replayed.
  for (const char *name : {"--device", "--validation-layer"})
    parser->remove_option(parser->get_option(name));
  parser->footer("Example:\n  spv-roundtrip bundle shaders -o trip && spv-roundtrip-runner trip");
  return {parser, [arguments] { return bundle(*arguments); }};
}

} // namespace spvrt::tool
