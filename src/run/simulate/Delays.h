#pragma once

#include "run/simulate/Races.h"

#include <spirv/unified1/spirv.hpp11>

namespace spvrt::simulate {

/// The bits of a scalar in memory, and its poison.
using Loaded = std::pair<uint64_t, uint32_t>;

/// What one invocation does to a scalar with one atomic.
struct Update {
  spv::Op opcode;
  uint8_t width;
  Loaded given;
  uint32_t lane, time;

  Loaded applyTo(Loaded old) const;
};

/// Puts the atomics on one scalar into another order than that of their execution. An update whose
/// result nothing uses may take effect after any later atomic that it does not happen before.
class Delays {
public:
  /// The value that an atomic of this lane finds. `stored` is what the memory holds.
  Loaded read(const Races &races, Races::Storage storage, uint32_t lane, Loaded stored,
              const Races::History &history);
  /// Follows `read`, and returns what the memory holds once every update has taken effect.
  Loaded write(const Update &update, bool canWait);

private:
  /// Without the updates that are waiting.
  Loaded base;
  std::vector<Update> waiting;
  /// That of the last update.
  uint32_t time = 0;
};

} // namespace spvrt::simulate
