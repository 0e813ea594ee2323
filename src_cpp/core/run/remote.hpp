// The lead's half of running chains elsewhere. The other half is ChainWorker.
#pragma once

#include "run/state.hpp"

namespace bsur {

/// Has every chain run rounds of these lengths. A stop throws Cancelled and leaves the chains as
/// they were.
void advance_remotely(RunState& state, const Workspace& space, std::vector<Index> rounds,
                      const Delegate& delegate, const std::function<bool()>& keep_going);

}  // namespace bsur
