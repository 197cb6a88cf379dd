#pragma once

#include "Options.h"
#include "ReportOptions.h"
#include "check/corpus/Corpus.h"

// What the round trip shares with `compare` and `diff` of folders: workers, shards, resuming, and
// the reports.

namespace spvrt::tool {

struct CorpusArguments {
  std::vector<std::string> inputs;
  /// The second version of the one input, in place of the round trip.
  std::string against;
  SideOptions sides;
  corpus::CorpusOptions corpus;
  ReportOptions report;
  std::optional<report::Shard> shard;
  std::string resume, emitGlsl;
  bool verbose = false;

  /// Whether they are two files, and ask for nothing that only a run over a corpus gives.
  bool isPlainPair() const;
  Result<corpus::Entries> findSubjects(const CLI::App &command);
};

/// The arguments that bear on verdicts, in a fixed order, and perhaps without those for reading
/// inputs.
std::vector<std::string> verdictOptions(const CLI::App &parser, bool withInput = true);

/// -j, --shard, --resume and -v, the report options, and --details.
void addCorpusOptions(CLI::App &app, CorpusArguments &arguments);

/// Returns the exit status. `command` has parsed the arguments.
int runCorpus(CorpusArguments &arguments, const CLI::App &command);

} // namespace spvrt::tool
