#pragma once

#include <initializer_list>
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
  size_t lineOf(size_t index) const;

  /// The indices at which `sequence` starts.
  std::vector<size_t> findAll(std::initializer_list<std::string_view> sequence) const;
  bool has(std::initializer_list<std::string_view> sequence) const {
    return !findAll(sequence).empty();
  }

  bool hasMain() const { return has({"void", "main", "("}); }
  bool isShadertoy() const { return has({"void", "mainImage", "("}) && !hasMain(); }

private:
  std::string_view text;
  std::vector<std::string_view> tokens;
};

} // namespace spvrt::glsl
