#include "check/corpus/Entry.h"

#include "check/capture/Fossilize.h"
#include "check/input/Read.h"
#include "support/Files.h"
#include "support/Text.h"

#include <fstream>

namespace spvrt::corpus {

Result<std::string> ShaderFile::read() const {
  if (!archived)
    return readInput(path);
  std::ifstream archive(path, std::ios::binary);
  Result<Words> words = capture::readModule(archive, archived->offset);
  if (!words)
    return Error{words.error().kind, path + ": error: " + words.error().message};
  return std::string(asBytes(*words));
}

std::string ShaderFile::digest() const {
  if (!archived)
    return digestOfFile(path);
  Result<std::string> bytes = read();
  return bytes ? digestOf(*bytes) : "";
}

RoundTripOptions ShaderFile::optionsOver(const RoundTripOptions &common) const {
  RoundTripOptions own = options ? *options : common;
  own.input.defines.insert(own.input.defines.begin(), defines.begin(), defines.end());
  own.input.stage = stage ? stage : own.input.stage;
  own.input.module = module.empty() ? own.input.module : module;
  if (archived) {
    const capture::Settings &settings = archived->settings;
    if (own.input.entryPoint.empty())
      own.input.entryPoint = settings.entryPoint;
    for (const auto &[id, value] : settings.constants)
      own.run.inputs.specializations.try_emplace(std::to_string(id), value);
    if (!own.run.inputs.subgroupSize && settings.subgroupSize != 0)
      own.run.inputs.subgroupSize = settings.subgroupSize;
  }
  return own;
}

std::vector<Argument> ShaderFile::inputArguments() const {
  std::vector<Argument> all;
  if (stage)
    all.push_back({"--stage", std::string(toString(*stage))});
  all.insert(all.end(), manifestArguments.begin(), manifestArguments.end());
  if (!module.empty())
    all.push_back({"--module", module});
  for (const std::string &define : defines)
    all.push_back({"-D", define});
  return all;
}

std::string Entry::nameOfModule() const {
  constexpr std::string_view kSuffix = ".spv";
  if (archived)
    return module.substr(0, module.find(',')) + std::string(kSuffix);
  if (size_t at = name.rfind(".spv["); at != std::string::npos && name.ends_with(']'))
    return name.substr(0, at + kSuffix.size());
  return name.ends_with(kSuffix) ? name : name + std::string(kSuffix);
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
