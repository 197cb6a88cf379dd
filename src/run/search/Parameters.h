#pragma once

#include "run/search/Members.h"
#include "run/search/Roles.h"

namespace spvrt::search {

/// The members of blocks that steer a shader, such as sizes and strides: those that the user has
/// set, and the integers whose values are searched.
class Parameters {
public:
  /// `versions` have the draft's bindings. The members in `assumed` come first among the searched
  /// ones, whatever the shader does with them. Throws BadOverride.
  Parameters(const harness::Draft &draft, const Members &members,
             const std::vector<const harness::AnalyzedShader *> &versions,
             const run::Inputs &inputs, std::span<const Member> assumed);

  bool empty() const { return searched.empty(); }
  /// The keys of `Inputs::members` that a member has answered to.
  std::set<std::string> overridden;
  /// By resource, the elements that a runtime array needs to hold those that the user has set.
  std::map<uint32_t, uint64_t> leastLengths;
  const Members &members;
  /// The value that the user has set it to, by itself or with its whole block.
  std::optional<uint64_t> givenValueOf(const Member &member) const;
  /// Its place among the values of a launch. It must be searched.
  uint32_t indexOf(const Member &member) const;

  /// Values for the members that are assumed something of, as a fill draws them.
  std::vector<uint64_t> drawAssumed(harness::Filler &random) const;

  /// A value for each searched member, for a launch with at most so many workgroups along an axis.
  std::vector<uint64_t> draw(harness::Filler &random, const harness::FillHints &hints,
                             uint32_t groups) const;
  /// Gives one of the values the least or the largest of its type. With `sparesBounds`, no bound.
  void makeExtreme(harness::Filler &random, bool sparesBounds, std::vector<uint64_t> &values) const;
  /// All bounds at one multiple of a tile, and the other members at 1. Empty once `step` has passed
  /// the last multiple, or if there is no bound.
  std::vector<uint64_t> sweep(harness::Filler &random, uint32_t step) const;
  /// A size, such as that of a buffer whose length the shader asks for.
  uint64_t drawSize(harness::Filler &random, uint64_t most) const;

  /// Writes the values, if there are any, and what the user has set.
  void write(plan::Plan &plan, const std::vector<uint64_t> &values) const;
  /// The values that the searched members have in a plan.
  std::vector<uint64_t> read(const plan::Plan &plan) const;
  /// Cuts the bounds that a fill has made so large that sums of them would wrap around.
  void moderate(plan::Plan &plan) const;
  /// The lists that differ from `values` by one smaller value.
  std::vector<std::vector<uint64_t>> smallerThan(const std::vector<uint64_t> &values) const;
  /// `--set` arguments.
  std::vector<std::string> options(const std::vector<uint64_t> &values) const;

private:
  struct Searched : Member {
    std::string name;
    Roles roles;
  };

  void set(const std::string &name, const std::string &text);
  void makeRoom(const Member &member);
  std::vector<uint64_t> withAllBounds(harness::Filler &random, uint64_t size,
                                      uint32_t groups) const;
  void drawStrides(harness::Filler &random, uint32_t groups, std::vector<uint64_t> &values) const;

  const harness::Draft &draft;
  std::vector<Searched> searched;
  size_t assumedCount = 0;
  std::vector<std::pair<Member, uint64_t>> given;
  /// The versions' integer constants that may be sizes of tiles.
  std::vector<uint64_t> tiles;
};

} // namespace spvrt::search
