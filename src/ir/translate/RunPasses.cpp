// Runs a pass pipeline in an opt tool, ours or the user's.

#include "ir/passes/kernel/Launches.h"
#include "ir/passes/protect/Protect.h"
#include "ir/translate/Text.h"
#include "spvrt/Mlir.h"
#include "spvrt/Translate.h"
#include "support/Process.h"

#include "mlir/Bytecode/BytecodeWriter.h"

namespace spvrt {
namespace {

constexpr llvm::StringLiteral kRoot = "builtin.module";

/// Splits at the commas that are in no brackets and no string.
llvm::SmallVector<llvm::StringRef> splitList(llvm::StringRef list) {
  llvm::SmallVector<llvm::StringRef> items;
  size_t start = 0;
  int depth = 0;
  char quote = 0;
  for (auto [index, c] : llvm::enumerate(list)) {
    if (quote != 0)
      quote = c == quote ? 0 : quote;
    else if (c == '"' || c == '\'')
      quote = c;
    else if (c == '(' || c == '{' || c == ')' || c == '}')
      depth += c == '(' || c == '{' ? 1 : -1;
    else if (c == ',' && depth == 0)
      items.push_back(list.slice(std::exchange(start, index + 1), index).trim());
  }
  items.push_back(list.drop_front(start).trim());
  llvm::erase(items, "");
  return items;
}

void expand(llvm::StringRef list, const std::string &open, std::vector<std::string> &passes) {
  for (llvm::StringRef item : splitList(list)) {
    size_t bracket = item.find_first_of("({");
    if (bracket != llvm::StringRef::npos && item[bracket] == '(' && item.ends_with(")"))
      expand(item.drop_front(bracket + 1).drop_back(), open + item.take_front(bracket + 1).str(),
             passes);
    else
      passes.push_back(open + item.str() + std::string(llvm::count(open, '('), ')'));
  }
}

/// What is inside `builtin.module(...)` if that is all of the pipeline.
llvm::StringRef withoutRoot(llvm::StringRef pipeline) {
  llvm::StringRef inner = pipeline.trim();
  return splitList(inner).size() == 1 && inner.consume_front(kRoot) && inner.consume_front("(") &&
                 inner.consume_back(")")
             ? inner
             : pipeline;
}

/// Gives the tool's output as bytecode, which unlike text loses nothing.
Result<std::string> runTool(std::string_view input, llvm::StringRef pipeline,
                            const PassOptions &options) {
  std::vector<std::string> arguments{currentExecutable().replace_filename("spv-roundtrip-opt")};
  if (!options.command.empty())
    arguments = {"/bin/sh", "-c", options.command + " \"$@\"", "sh"};
  for (const std::string &plugin : options.plugins)
    arguments.push_back("--load-pass-plugin=" + std::filesystem::absolute(plugin).string());
  arguments.insert(arguments.end(),
                   {("--pass-pipeline=" + kRoot + "(" + withoutRoot(pipeline) + ")").str(),
                    "--emit-bytecode", "--mlir-disable-threading",
                    "--mlir-print-op-on-diagnostic=false"});

  Result<CommandOutcome> outcome = Process::run(arguments, input, options.timeout);
  if (!outcome)
    return outcome.error();
  // mlir-opt goes on without a plugin that does not load.
  if (outcome->status != 0 || outcome->messages.find("Failed to load passes") != std::string::npos)
    return Error{ErrorKind::InvalidInput, outcome->messages};
  return std::move(outcome->output);
}

} // namespace

std::vector<std::string> splitPipeline(std::string_view pipeline) {
  std::vector<std::string> passes;
  expand(withoutRoot(pipeline), "", passes);
  return passes;
}

Result<std::string> runPasses(std::string_view mlir, std::string_view name,
                              std::string_view pipeline, const PassOptions &options,
                              PassEffects *effects) {
  std::string bytes, before;
  bool isKernel = false;
  {
    Context context;
    Result<mlir::OwningOpRef<mlir::ModuleOp>> root = parseMlir(mlir, name, context);
    if (!root)
      return root.error();
    isKernel = kernel::holdsKernel(**root);
    absorbAnnotations(**root);
    if (Guards guards = options.guards ? addGuards(**root) : Guards(); effects)
      effects->guards.merge(guards);
    llvm::raw_string_ostream out(bytes);
    Diagnostics diagnostics(context, name);
    if (mlir::failed(mlir::writeBytecodeToFile(**root, out)))
      return diagnostics.error();
    // What an empty pipeline would give, so that the guards themselves count as no change.
    unprotect(**root);
    before = printMlir(**root);
  }

  Result<std::string> output = runTool(bytes, pipeline, options);
  if (!output) {
    // If it fails on an empty module too, the shader is not the cause.
    if (Result<std::string> bare = runTool("", pipeline, options); !bare)
      return Error{ErrorKind::Usage, "the passes cannot be run: " + bare.error().message};
    return Error{output.error().kind, "the passes failed: " + output.error().message};
  }

  Context context;
  Result<mlir::OwningOpRef<mlir::ModuleOp>> root = parseMlir(*output, name, context);
  if (!root)
    return root.error();
  unprotect(**root);
  std::string after = printMlir(**root);
  if (effects)
    effects->changed |= after != before;
  // The locations of a kernel are the lines of the user's file.
  return isKernel ? printMlir(**root, /*withLocations=*/true) : after;
}

} // namespace spvrt
