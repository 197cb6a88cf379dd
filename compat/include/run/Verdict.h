#pragma once

#include "check/report/Describe.h"
#include "check/report/Formats.h"
#include "check/report/Terminal.h"

namespace spvrt::run {

using report::summary;
using report::toJson;

struct Checks {
  std::string path;
  std::vector<std::pair<std::string, Verdict>> verdicts;
};

inline report::Shader toShader(const Checks &checks) {
  report::Shader shader{checks.path};
  for (const auto &[name, verdict] : checks.verdicts)
    shader.checks.push_back(report::describe(name, verdict));
  return shader;
}

inline std::string toText(const Checks &checks) { return report::toEvidenceText(toShader(checks)); }

inline std::string toJson(const std::vector<Checks> &shaders) {
  report::Report all;
  for (const Checks &checks : shaders)
    all.shaders.push_back(toShader(checks));
  return report::toIndentedJson(all);
}

} // namespace spvrt::run
