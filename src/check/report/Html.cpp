#include "check/report/Formats.h"

namespace spvrt::report {
namespace {

#include "check/Page.inc"

/// JSON that cannot end the script element that holds it. `<` occurs only inside its strings.
std::string embedded(std::string_view json) {
  std::string result;
  result.reserve(json.size());
  for (char c : json) {
    if (c == '<')
      result += "\\u003c";
    else
      result += c;
  }
  return result;
}

} // namespace

std::string toHtml(const Report &report) {
  // What follows from the report by rules that the page should not have to repeat.
  std::string derived = "[";
  for (const Shader &shader : report.shaders) {
    const Check *open = shader.findUnsettled();
    derived += "{\"command\":" + toJsonString(repeatCommand(report, shader)) +
               (open ? ",\"unsettled\":" + toJsonString(open->name) : "") + "},";
  }
  derived += "null]";
  auto data = [](const std::string &id, std::string_view json) {
    return "<script type=\"application/json\" id=\"" + id + "\">" + embedded(json) + "</script>\n";
  };
  return std::string(kHtml) + "<style>\n" + std::string(kCss) + "</style>\n" +
         data("report", toJson(report)) + data("derived", derived) + "<script>\n" +
         std::string(kScript) + "</script>\n";
}

} // namespace spvrt::report
