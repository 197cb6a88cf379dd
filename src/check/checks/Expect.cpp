// `expect`: a script's own expectations hold, for the originals and for the exported modules.

#include "check/checks/Walk.h"

namespace spvrt {

Result<Verdict> checkExpect(Walk &walk) {
  return walk.runs.empty() ? Verdict::skipped(Kind::NeedsOtherCheck, "the run check did not finish")
                           : walk.runs.back();
}

} // namespace spvrt
