#include "check/corpus/Entry.h"

namespace spvrt::corpus {

RoundTripOptions Version::optionsOver(const RoundTripOptions &common) const {
  RoundTripOptions own = options ? *options : common;
  own.input.defines.insert(own.input.defines.begin(), defines.begin(), defines.end());
  own.input.stage = stage ? stage : own.input.stage;
  return own;
}

std::vector<Argument> Version::inputArguments() const {
  std::vector<Argument> all;
  if (stage)
    all.push_back({"--stage", std::string(toString(*stage))});
  all.insert(all.end(), manifestArguments.begin(), manifestArguments.end());
  for (const std::string &define : defines)
    all.push_back({"-D", define});
  return all;
}

std::vector<std::string> Entry::ownOptions() const {
  std::vector<std::string> words;
  std::vector<Argument> first = inputArguments(), second = against.inputArguments();
  bool areAlike = against.path.empty() || first == second;
  for (const std::vector<Argument> &list :
       {areAlike ? first : std::vector<Argument>(), runArguments})
    for (const Argument &argument : list)
      words.insert(words.end(), argument.begin(), argument.end());
  for (auto [option, list] : {std::pair("--first-option=", &first), {"--second-option=", &second}})
    for (const Argument &argument : areAlike ? std::vector<Argument>() : *list) {
      const char *separator = argument[0].starts_with("--") ? "=" : "";
      words.push_back(option + argument[0] + (argument.size() > 1 ? separator + argument[1] : ""));
    }
  return words;
}

std::vector<std::string> Entry::arguments() const {
  std::vector<std::string> words = ownOptions();
  if (!words.empty() || !against.path.empty())
    for (const std::string &file : {path, against.path})
      if (!file.empty())
        words.push_back((file.size() > 1 && file.starts_with('-') ? "./" : "") + file);
  return words;
}

} // namespace spvrt::corpus
