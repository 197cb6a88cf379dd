// OpenGL's uniforms, where glslang's relaxed rules get them wrong: they make up a variable for
// every sampler that is handed to a function and is not simply named, or named with constant
// indices.

#include "glsl/Dialect.h"

#include "glsl/WordList.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::glsl {
namespace {

using Replacements = std::map<size_t, std::string>;

size_t skipPrecision(const Source &source, size_t at) {
  return at + isAmong(source.token(at), "lowp mediump highp");
}

size_t skipBrackets(const Source &source, size_t at) {
  while (source.token(at) == "[")
    at = source.after(at);
  return at;
}

/// Calls `visit` with the index of each name in `a[2], b;`, and returns that of the semicolon.
size_t forEachName(const Source &source, size_t at, const std::function<void(size_t)> &visit) {
  for (bool isName = true; at < source.size() && source.token(at) != ";"; at = source.after(at)) {
    if (isName)
      visit(at);
    isName = source.token(at) == ",";
  }
  return at;
}

/// A sampler somewhere in a struct.
struct Sampler {
  /// Such as `.inner.image`, and the sizes of the arrays on the way, such as `[2]`.
  std::string path, sizes;
  std::string type;

  std::string nameIn(std::string_view variable) const {
    std::string name = std::string(variable) + path;
    std::ranges::replace(name, '.', '_');
    return name;
  }
};

class SamplerHoister {
public:
  explicit SamplerHoister(const Source &all) {
    // An included file comes last in `all`, and may hold a struct that an earlier one nests.
    Replacements unused;
    for (int pass = 0; pass < 2; ++pass)
      for (size_t at : all.findAll({"struct"}))
        visitStruct(all, at, unused);
    for (size_t at : all.findAll({"uniform"}))
      visitUniform(all, at, unused);
  }

  bool isNeeded() const { return !structs.empty(); }

  std::string operator()(const Source &file) {
    Replacements replacements;
    Variables visible = uniforms;
    int braces = 0, parentheses = 0;
    for (size_t at = 0; at < file.size(); ++at) {
      std::string_view token = file.token(at);
      braces += (token == "{") - (token == "}");
      parentheses += (token == "(") - (token == ")");
      if (token == "struct") {
        at = visitStruct(file, at, replacements);
      } else if (token == "uniform") {
        at = visitUniform(file, at, replacements);
      } else if (braces == 0 && (token == "}" || token == ";")) {
        visible = uniforms;
      } else if (auto type = structs.find(token);
                 type != structs.end() && braces == 0 && parentheses == 1) {
        visible[std::string(file.token(at + 1))] = type->second;
        size_t last = skipBrackets(file, at + 2) - 1;
        replacements[last] =
            std::string(file.token(last)) + declare(file, at + 1, type->second, ", ", "");
        at = last;
      } else if (auto variable = visible.find(token);
                 variable != visible.end() && file.token(at - 1) != ".") {
        visitUse(file, at, variable->second, replacements);
      }
    }
    return file.replace(replacements);
  }

private:
  using Variables = std::map<std::string, std::vector<Sampler>, std::less<>>;

  static std::string declare(const Source &source, size_t name,
                             const std::vector<Sampler> &samplers, std::string_view before,
                             std::string_view after) {
    std::string text, sizes = source.spell(name + 1, skipBrackets(source, name + 1));
    for (const Sampler &sampler : samplers)
      text += formatted("{}{} {}{}{}{}", before, sampler.type, sampler.nameIn(source.token(name)),
                        sizes, sampler.sizes, after);
    return text;
  }

  /// These return the index of the last token that they have dealt with.
  size_t visitStruct(const Source &source, size_t start, Replacements &replacements) {
    if (source.token(start + 2) != "{")
      return start;
    std::vector<Sampler> samplers;
    size_t close = source.after(start + 2) - 1;
    bool hasData = false;
    for (size_t at = start + 3; at < close; ++at) {
      size_t first = at, type = skipPrecision(source, at);
      bool isOpaque = isOpaqueType(source.token(type));
      auto nested = structs.find(source.token(type));
      at = forEachName(source, type + 1, [&](size_t name) {
        Sampler member{formatted(".{}", source.token(name)),
                       source.spell(name + 1, skipBrackets(source, name + 1)),
                       source.spell(first, type + 1)};
        if (isOpaque)
          samplers.push_back(member);
        else if (nested != structs.end())
          for (const Sampler &inner : nested->second)
            samplers.push_back({member.path + inner.path, member.sizes + inner.sizes, inner.type});
      });
      hasData |= !isOpaque;
      for (; isOpaque && first <= at; ++first)
        replacements[first] = "";
    }
    if (samplers.empty())
      return close;
    if (!hasData)
      replacements[close] = "int unused; }";
    structs[std::string(source.token(start + 1))] = std::move(samplers);
    return close;
  }

  size_t visitUniform(const Source &source, size_t start, Replacements &replacements) {
    bool definesStruct = source.token(start + 1) == "struct";
    size_t last = definesStruct ? visitStruct(source, start + 1, replacements) : start + 1;
    auto type = structs.find(source.token(start + 1 + definesStruct));
    if (type == structs.end())
      return last;
    std::string declarations = ";";
    last = forEachName(source, last + 1, [&](size_t name) {
      uniforms[std::string(source.token(name))] = type->second;
      declarations += declare(source, name, type->second, " uniform ", ";");
    });
    replacements[last] = declarations;
    return last;
  }

  static void visitUse(const Source &source, size_t name, const std::vector<Sampler> &samplers,
                       Replacements &replacements) {
    std::string path, indices;
    std::vector<size_t> members;
    size_t end = name + 1;
    while (source.token(end) == "[" || source.token(end) == ".") {
      if (source.token(end) == "[") {
        indices += source.spell(end, source.after(end));
        end = source.after(end);
      } else if (source.token(end + 2) == "(") { // length()
        return;
      } else {
        path += source.spell(end, end + 1).append(source.token(end + 1));
        members.insert(members.end(), {end, end + 1});
        end += 2;
      }
    }
    bool isArgument = isAmong(source.token(name - 1), "( ,") && isAmong(source.token(end), ", )");
    for (const Sampler &sampler : samplers)
      if (sampler.path == path) {
        replacements[name] = sampler.nameIn(source.token(name));
        for (size_t at : members)
          replacements[at] = "";
      } else if (isArgument && sampler.path.starts_with(path + ".")) {
        replacements.try_emplace(end - 1, source.token(end - 1)).first->second +=
            ", " + sampler.nameIn(source.token(name)) + indices;
      }
  }

  /// The samplers of each struct that has any, and of each uniform of such a type.
  Variables structs, uniforms;
};

} // namespace

std::optional<Rewrite> hoistSamplers(const Source &source) {
  SamplerHoister hoister(source);
  return hoister.isNeeded() ? std::optional<Rewrite>(std::move(hoister)) : std::nullopt;
}

std::string wrapLooseUniforms(const Source &source) {
  Replacements replacements;
  for (size_t at = 0; at < source.size(); at = source.after(at)) {
    size_t type = skipPrecision(source, at + 1), name = skipBrackets(source, type + 1);
    // With a layout qualifier or a longer type, it is a block or something opaque.
    if (source.token(at) != "uniform" || source.token(at - 1) == ")" ||
        !isIdentifier(source.token(name)) || isIdentifier(source.token(name + 1)) ||
        source.token(name + 1) == "{" || isOpaqueType(source.token(type)) ||
        isAmong(
            source.token(type),
            "sampler samplerShadow atomic_uint accelerationStructureEXT accelerationStructureNV"))
      continue;
    size_t end = forEachName(source, name, [](size_t) {});
    if (source.spell(name, end).find('=') != std::string::npos)
      continue;
    replacements[at] = formatted("uniform {}Block {{", source.token(name));
    replacements[end] = "; };";
  }
  return source.replace(replacements);
}

} // namespace spvrt::glsl
