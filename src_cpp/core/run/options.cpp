#include "run/options.hpp"

#include "numeric/require.hpp"
#include "run/planner.hpp"

namespace bsur {

void check(const Settings& settings) {
  const Layout& layout = settings.layout;
  require(settings.chains >= 1 && settings.chains <= 1024, "chains must be from 1 to 1024, not ",
          settings.chains);
  require(settings.tune.value_or(0) >= 0, "tune must not be negative");
  require(settings.memory_limit.value_or(1) > 0, "memory_limit must be positive");
  require(layout.block_size.value_or(1) >= 1 && layout.block_size.value_or(1) <= 2048,
          "block_size must be from 1 to 2048");
  require(
      layout.panel_size.value_or(0) >= 0 && layout.panel_size.value_or(0) <= Planner::largest_panel,
      "panel_size must be from 0 to ", Planner::largest_panel);
}

void check(const Run& run) {
  require(run.draws.value_or(1) >= 1, "draws must be at least 1");
  require(run.draws.value_or(1) <= 1'000'000'000'000, "draws must be at most 1e12");
  require(run.tolerance.value_or(0.1) > 0 && run.tolerance.value_or(0.1) < 1,
          "tolerance must lie between 0 and 1");
  require(run.max_time.value_or(1) > 0, "max_time must be positive");
  require(run.cores.value_or(1) >= 1, "cores must be at least 1");
}

}  // namespace bsur
