#pragma once

#include "run/plan/Plan.h"
#include "spvrt/Verdict.h"

// What an instrumented copy or the simulator reports.

namespace spvrt::plan {

/// The code that ran.
struct Coverage {
  struct Point {
    enum class Type : uint8_t {
      Always,
      Block,
      /// An edge that its blocks do not vouch for, a case that shares its target, an arm of an
      /// OpSelect, or the end of a loop's second iteration.
      Decision,
      /// A float that is stored or turned into an integer was no NaN. It counts among the
      /// decisions.
      Number,
    };
    Type type = Type::Always;
    uint32_t index = 0;

    auto operator<=>(const Point &) const = default;
  };
  std::vector<bool> blocks, decisions;
  /// Every point of the type `Number` counts as reached.
  bool ignoresNans = false;

  bool has(Point point) const;
  void set(Point point) {
    if (point.type != Point::Type::Always)
      (point.type == Point::Type::Block ? blocks : decisions)[point.index] = true;
  }
  bool hasAll(std::span<const Point> points) const;
  /// Returns whether that added anything.
  bool add(const Coverage &other);
};

/// Why a version has no one right result on a launch.
struct Fault {
  /// Such as `an index into 'tile' is out of range`.
  std::string what;
  /// Counted from 1, or 0.
  uint32_t instruction = 0;
  /// It is that of a helper invocation, which can only tell its neighbours.
  bool isInHelper = false;
  /// After it, the version may do anything at all.
  bool isUndefinedBehavior = false;
  /// The other access of a race, or the use of an undefined value. 0 if it is not known.
  uint32_t other = 0;
  /// The simulator has seen that both accesses of a race are stores.
  bool isOfTwoStores = false;
};

/// The races that an instrumented copy could not have seen.
struct BlindSpot {
  /// A clause such as `the shader has a subgroup barrier`.
  std::string cause;
  /// If not, the plain loads and stores of buffers and workgroup memory were still checked.
  bool isTotal = true;
};

/// Which bytes of a buffer were accessed.
struct Accessed {
  /// For every 32 bytes, a word whose bits say which were read, and one for those written.
  Words marks;

  /// Whether any byte from `begin` to before `end` was.
  bool wasRead(uint64_t begin, uint64_t end) const { return hasMark(begin, end, 0); }
  bool wasWritten(uint64_t begin, uint64_t end) const { return hasMark(begin, end, 1); }
  uint64_t countWritten() const;

private:
  bool hasMark(uint64_t begin, uint64_t end, uint32_t which) const;
};

struct ByteRange {
  uint32_t resource;
  uint64_t begin, end;
};

/// Bytes of a resource that end with an undefined value.
struct UndefinedOutput {
  ByteRange bytes;
  Fault cause;
  /// It comes from operands outside a domain, and not from what was never written.
  bool isOfOperands = false;
};

/// What an instrumented copy, or the simulator, saw on one launch.
struct Profile {
  /// One of each kind that it met: `DoesNotEnd`, `OutOfBounds`, `UndefinedResult` and `Race`.
  std::map<Kind, Fault> faults;
  std::optional<BlindSpot> blindSpot;
  /// A race between a read and a write may have gone unseen, which `Form::findsAllRaces` would
  /// find.
  bool mayMissRaces = false;
  /// The results that depend on the order of invocations on this launch.
  std::vector<ByteRange> unordered;
  /// An undefined result that an instrumented copy has met, and that is no fault unless it is used.
  std::optional<Fault> poison;
  /// The outputs that depend on it are among `undefined`.
  bool isPoisonFollowed = false;
  /// In their order.
  std::vector<UndefinedOutput> undefined;
  Coverage coverage;
  /// The invocations that wrote what others can see, or read an element by an index. Counted only
  /// where decisions are marked.
  std::optional<uint32_t> activeInvocations;
  /// The loop iterations of the busiest invocation, and of all.
  uint32_t iterations = 0;
  uint64_t totalIterations = 0;
  /// Counted by the simulator, once for each invocation that executes them.
  uint64_t instructions = 0;
  /// The bytes that it needs in each resource whose runtime array was too short.
  std::map<uint32_t, uint64_t> neededBytes;
  /// The resource that cannot grow as long as that, if this is why it is out of bounds.
  uint32_t tooShort = kNone;
  /// Instructions, counted from 1, or 0: the last that wrote the watched byte, one that reached
  /// beyond it, and one that races with the watched access.
  uint32_t writer = 0, overrunAt = 0, conflicting = 0;
  /// By resource, with `Form::marksAccesses`. A buffer whose accesses cannot all be seen is absent.
  std::map<uint32_t, Accessed> accessed;

  bool has(Kind fault) const { return faults.contains(fault); }
  /// The first of the kinds above that it has, since that one may have caused the others. `None`
  /// if the launch is clean.
  Kind gravestFault() const;
  /// Only if there is a fault.
  const Fault &gravest() const { return faults.at(gravestFault()); }
  /// Whether the version itself might hang or fault on this launch.
  bool isUnsafe() const;
};

} // namespace spvrt::plan
