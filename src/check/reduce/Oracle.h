#pragma once

#include "check/reduce/Reduce.h"

#include <unordered_map>

namespace spvrt::reduce {

/// A shader with all that is needed to check it.
struct Candidate : Source {
  Arguments launch;
  std::optional<Source> against;
};

/// The same for two candidates exactly if their bytes and launches are.
std::string keyOf(const Candidate &candidate);

/// The first check that failed or, if none did, that lost a process. Null if there is none.
const report::Check *firstFailure(const report::Shader &shader);

/// Says whether a candidate still shows the failure that is being reduced.
class Oracle {
public:
  explicit Oracle(const Request &request) : request(request), pool(request.pool) {}

  /// The request's options, with those of a candidate.
  RoundTripOptions optionsFor(const Candidate &candidate) const;

  /// Makes the checks of `job` in the worker. Nothing if it `mayStop` and is stopped, or after an
  /// error.
  std::optional<report::Shader> check(const Candidate &candidate, Job job = {},
                                      bool mayStop = true);

  /// From now on, this is the failure to keep.
  void aimAt(const report::Check &failure);
  /// A pair must differ in the output of the same name, unless `inAnyOutput`.
  bool isTheFailure(const report::Shader &shader, bool inAnyOutput = false) const;
  /// Whether a launch that fails with this kind, in this output if any, shows the failure.
  bool isTheFailure(Kind kind, std::string_view output) const;
  /// Whether the failure is that an output differs.
  bool isOfValues() const { return target.verdict && target.verdict->difference; }
  /// Whether the failure is one of running the shader.
  bool needsLaunch() const;

  /// Whether the first candidate shows the failure. It also settles how much a try needs to do.
  bool begin(const Candidate &candidate);
  /// Whether a further one does, with a result that rests on no undefined value unless that of the
  /// first did. False once it is over.
  bool keepsFailure(const Candidate &candidate);

  /// Whether its outputs change when unwritten memory starts with other values.
  bool restsOnUndefined(const Candidate &candidate);
  void countTry();

  bool isOver() const { return error || request.shouldStop(); }

  Progress progress;
  std::optional<Error> error;
  /// Whether the result of the first candidate rests on an undefined value.
  bool startsUndefined = false;
  /// Whether the two versions of the input fail `interface`.
  bool interfaceDiffers = false;
  run::Session session;

private:
  bool shows(const Candidate &candidate);

  const Request &request;
  corpus::Pool pool;
  report::Check target;
  Job::Purpose purpose = Job::Purpose::Try;
  std::unordered_map<std::string, bool> answers;
};

} // namespace spvrt::reduce
