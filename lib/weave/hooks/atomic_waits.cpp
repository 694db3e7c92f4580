// The functions of libstdc++ behind atomic::wait, latches, barriers and semaphores.
//
// The library's versions load the atomic where no instrumentation sees it, and share one futex between
// addresses. These never return a loaded value, so the header loads it again with the caller's memory order,
// and they wake only the waiters on the notified address, as the standard guarantees.
#include <atomic>
#include <chrono>

#include "lib/weave/hooks/hook.hpp"

namespace sooner::weave {
namespace {

using Arguments = std::__detail::__wait_args_base;
using WaitResult = std::__detail::__wait_result_type;

/// A wait on an object that is not an int is a proxy wait: it blocks until the object's count of
/// notifications, which is the `state` of its Object, differs from `_M_old`.
bool is_proxy_wait(const void* address, const Arguments& arguments) { return arguments._M_obj != address; }

WaitResult wait_for_change(Thread& self, const void* address, const Arguments& arguments, Time deadline) {
  Object& object = get_object(address);
  Step& step = execution->step(self, {Action::wait, &object});
  execution->memory.observe_newest_store(self, object);
  const int current = is_proxy_wait(address, arguments) ? object.state : *static_cast<const int*>(address);
  WaitResult result{};
  if (current != static_cast<int>(arguments._M_old)) {
    execution->downgrade_to_read(step, object);
  } else if (arguments & std::__detail::__wait_flags::__spin_only) {
    execution->downgrade_to_read(step, object);
    result._M_timeout = true;
  } else {
    add_waiter(self, object);
    result._M_timeout = !wait_for_wake_up(self, object, deadline);
  }
  return result;
}

}  // namespace

// std::__detail::__wait_args::_M_setup_proxy_wait. `address` is null when the wait is repeated.
SOONER_HOOK bool _ZNSt8__detail11__wait_args19_M_setup_proxy_waitEPKv(Arguments* arguments,
                                                                      const void* address) {
  const Hook self("atomic::wait");
  if (!self) return SOONER_REAL(_ZNSt8__detail11__wait_args19_M_setup_proxy_waitEPKv)(arguments, address);
  if (address != nullptr) arguments->_M_wait_state = const_cast<void*>(address);
  Object& object = get_object(arguments->_M_wait_state);
  execution->downgrade_to_read(self.step({Action::wait, &object}), object);
  // The header loads the value next. It must see every store whose notification has been counted.
  execution->memory.observe_newest_store(*self, object);
  arguments->_M_obj = arguments;
  arguments->_M_old = static_cast<std::uint32_t>(object.state);
  return true;
}

// std::__detail::__wait_impl
SOONER_HOOK WaitResult _ZNSt8__detail11__wait_implEPKvRNS_16__wait_args_baseE(const void* address,
                                                                              Arguments& arguments) {
  const Hook self("atomic::wait");
  return self ? wait_for_change(*self, address, arguments, never)
              : SOONER_REAL(_ZNSt8__detail11__wait_implEPKvRNS_16__wait_args_baseE)(address, arguments);
}

// std::__detail::__wait_until_impl. `end` is on the steady clock.
#define SOONER_WAIT_UNTIL \
  _ZNSt8__detail17__wait_until_implEPKvRNS_16__wait_args_baseERKNSt6chrono8durationIlSt5ratioILl1ELl1000000000EEEE
#define SOONER_REAL_EXPANDED(function) SOONER_REAL(function)
SOONER_HOOK WaitResult SOONER_WAIT_UNTIL(const void* address, Arguments& arguments,
                                         const std::chrono::nanoseconds& end) {
  using namespace std::chrono_literals;
  const Hook self("atomic::wait");
  if (!self) return SOONER_REAL_EXPANDED(SOONER_WAIT_UNTIL)(address, arguments, end);
  const timespec deadline{end / 1s, (end % 1s).count()};
  return wait_for_change(*self, address, arguments, to_virtual_time(CLOCK_MONOTONIC, &deadline));
}

// std::__detail::__notify_impl
SOONER_HOOK void _ZNSt8__detail13__notify_implEPKvbRKNS_16__wait_args_baseE(const void* address,
                                                                            bool wakes_all,
                                                                            const Arguments& arguments) {
  const Hook self("atomic::notify");
  if (!self) {
    SOONER_REAL(_ZNSt8__detail13__notify_implEPKvbRKNS_16__wait_args_baseE)(address, wakes_all, arguments);
    return;
  }
  notify(*self, address, wakes_all ? max_threads : 1);
  ++get_object(address).state;
}

}  // namespace sooner::weave
