#pragma once

#include "check/capture/Journal.h"

#include <set>

namespace spvrt::layer {

/// The layer's dealings with files. Each call has finished its writing when it returns, and keeps
/// no file open, so the program may crash, fork or close descriptors at any time.
class Recorder {
public:
  /// Takes its folders from the environment.
  Recorder();

  /// Neither holds if the layer was not started by `capture`.
  bool isSaving() const { return !saveTo.empty(); }
  bool isReplacing() const { return !replaceFrom.empty(); }

  /// Saves the module, if that was asked for, and returns its name.
  std::string save(WordSpan module);
  /// What is to be created in its place, which lives as long as the process. Empty to keep it.
  WordSpan replace(WordSpan module);
  /// Counts a shader that could not be saved or replaced.
  void miss(const std::string &name, const std::string &reason);
  void log(const capture::Event &event) const;

private:
  std::string journal, saveTo, replaceFrom;
  std::set<std::string> saved, missed;
  std::map<std::string, Words> replacements;
};

} // namespace spvrt::layer
