// The names that were free when a source was written.

#include "glsl/Dialect.h"

#include "glsl/WordList.h"

#include <regex>
#include <set>

namespace spvrt::glsl {
namespace {

/// From GLSL 1.30 and ESSL 3.00 on.
constexpr std::string_view kLaterNames =
    "active buffer case centroid coherent common filter flat layout noperspective partition patch "
    "precise readonly resource restrict sample shared smooth subroutine superp uint writeonly "
    "acosh asinh atanh barrier bitCount bitfieldExtract bitfieldInsert bitfieldReverse cosh "
    "determinant findLSB findMSB floatBitsToInt floatBitsToUint fma frexp intBitsToFloat inverse "
    "isinf isnan ldexp modf outerProduct packHalf2x16 packSnorm2x16 packSnorm4x8 packUnorm2x16 "
    "packUnorm4x8 round roundEven sinh tanh texelFetch texture textureGather textureGrad "
    "textureLod "
    "textureOffset textureProj textureSize transpose trunc uintBitsToFloat unpackHalf2x16 "
    "unpackSnorm2x16 unpackSnorm4x8 unpackUnorm2x16 unpackUnorm4x8";

constexpr std::string_view kVulkanNames = "sampler samplerShadow subpassInput subpassInputMS";

bool isBasicType(std::string_view token) {
  static const std::regex pattern(
      "void|bool|u?int|float|double|[biud]?vec[234]|d?mat[234](x[234])?");
  return (token.size() < 8 && std::regex_match(token.begin(), token.end(), pattern)) ||
         isOpaqueType(token);
}

} // namespace

std::optional<Rewrite> renameClashes(const Source &source, bool isRaised) {
  std::set<std::string_view> structs;
  // With whether it names a function. A variable leaves the built-in function of its name alone.
  std::map<std::string, bool, std::less<>> clashes;
  auto declare = [&](size_t at) {
    std::string_view name = source.token(at);
    if (isAmong(name, kVulkanNames) || (isOpaqueType(name) && name.starts_with("texture")) ||
        (isRaised &&
         (isAmong(name, kLaterNames) || (isOpaqueType(name) && name.starts_with("image")))))
      clashes[std::string(name)] |= source.token(at + 1) == "(";
  };
  for (size_t at = 0; at < source.size(); ++at) {
    if (source.token(at) == "struct") {
      structs.insert(source.token(at + 1));
    } else if (isIdentifier(source.token(at + 1)) &&
               (structs.contains(source.token(at)) || isBasicType(source.token(at)))) {
      declare(at + 1);
      for (size_t next = at + 2; next < source.size() && !isAmong(source.token(next), "; ) { }");
           next = source.after(next))
        if (source.token(next) == "," && !isIdentifier(source.token(next + 2)))
          declare(next + 1);
    }
  }
  if (clashes.empty())
    return std::nullopt;
  std::string suffix = "_";
  for (const auto &[name, isFunction] : clashes)
    while (source.has({name + suffix}))
      suffix += '0';
  return [=](const Source &file) {
    std::map<size_t, std::string> replacements;
    for (size_t at = 0; at < file.size(); ++at)
      if (auto found = clashes.find(file.token(at));
          found != clashes.end() && (found->second || file.token(at + 1) != "("))
        replacements[at] = found->first + suffix;
    return file.replace(replacements);
  };
}

} // namespace spvrt::glsl
