#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spvrt::glsl {

/// The tokens of GLSL text before preprocessing, without comments: enough to see what kind of
/// shader it is. A token is a run of letters, digits and underscores, or one other character.
class Source {
public:
  explicit Source(std::string_view text);

  /// Empty past the end.
  std::string_view token(size_t index) const {
    return index < tokens.size() ? tokens[index] : std::string_view();
  }
  size_t size() const { return tokens.size(); }
  size_t lineOf(size_t index) const;
  /// The index after the token, or after the whole group if the token opens a bracket.
  size_t after(size_t index) const;
  /// The tokens in a range, on one line.
  std::string spell(size_t begin, size_t end) const;
  /// The text with some tokens replaced, by their indices. Every other token keeps its line.
  std::string replace(const std::map<size_t, std::string> &replacements) const;

  /// The indices at which `sequence` starts.
  std::vector<size_t> findAll(std::initializer_list<std::string_view> sequence) const;
  bool has(std::initializer_list<std::string_view> sequence) const {
    return !findAll(sequence).empty();
  }

  bool hasMain() const { return has({"void", "main", "("}); }
  /// The index of the name of Shadertoy's entry point `wanted`, or else of any, if there is no
  /// `main`.
  std::optional<size_t> findShadertoyEntry(std::string_view wanted = {}) const;
  bool isShadertoy() const { return findShadertoyEntry().has_value(); }

private:
  std::string_view text;
  std::vector<std::string_view> tokens;
};

bool isIdentifier(std::string_view token);

/// Whether a token names a type of sampler, texture or image.
bool isOpaqueType(std::string_view token);

} // namespace spvrt::glsl
