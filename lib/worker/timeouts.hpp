#pragma once

#include "lib/common/worker_settings.hpp"
#include "lib/runtime/test_events.hpp"
#include "lib/runtime/test_tree.hpp"

namespace sooner {

/// Returns the timeout of `phase`, which runs for `item`, or zero for none. A one-time hook also serves other
/// tests, so a short `test_timeout` does not apply to it.
inline Duration get_timeout(const WorkerSettings& settings, const WorkItem& item,
                            std::optional<Duration> test_timeout, Phase phase) {
  const Duration own = test_timeout.value_or(settings.timeout);
  if (is_per_test(phase)) return settings.scale_timeout(own);
  const bool is_fixture_hook =
      item.fixture != nullptr && (phase == Phase::fixture_set_up || phase == Phase::fixture_tear_down);
  const Duration shared =
      is_fixture_hook ? item.fixture->metadata.timeout.value_or(settings.timeout) : settings.timeout;
  if (own == Duration() || shared == Duration()) return {};
  return settings.scale_timeout(std::max(own, shared));
}

}  // namespace sooner
