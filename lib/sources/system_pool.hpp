#pragma once

#include "lib/process/children.hpp"
#include "lib/process/signals.hpp"
#include "lib/process/wait_status.hpp"
#include "lib/runner/worker.hpp"

namespace sooner {

/// A pool on the real clock, which catches the signals that interrupt a run. A subclass creates the workers
/// and says how to wait for them.
class SystemPool : public WorkerPool {
 public:
  [[nodiscard]] Duration get_time() const final { return get_steady_time(); }
  [[nodiscard]] int get_interrupt_signal() const final { return InterruptGuard::get_received_signal(); }
  [[nodiscard]] std::string describe_interrupt() const final {
    return get_signal_name(get_interrupt_signal());
  }

 protected:
  /// `on_interrupt` runs in a signal handler.
  void catch_interrupts(void (*on_interrupt)()) { interrupts_.emplace(on_interrupt); }

  /// A subclass calls this in its destructor, while the members that its workers refer to still exist.
  void destroy_workers() {
    workers_.clear();
    interrupts_.reset();
  }

 private:
  std::optional<InterruptGuard> interrupts_;
};

}  // namespace sooner
