// Hooks for clocks and sleeps, which use virtual time. Each thread has its own clock, which its sleeps
// advance, and which is raised to the clock of any thread whose step it depends on. Reading a clock is
// therefore not a step and creates no ordering.
#include <sched.h>
#include <sys/time.h>
#include <unistd.h>

#include "lib/weave/hooks/hook.hpp"

namespace sooner::weave {
namespace {

using namespace std::chrono_literals;

/// Returns the reading of `clock` at the start of a schedule. The value is constant, so that a replay prints
/// the same output.
Time get_clock_origin(clockid_t clock) {
  constexpr Time new_year_2030 = 1'893'456'000s;
  return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI ? new_year_2030
                                                                                         : 24h;
}

Time to_duration(const timespec& time) {
  constexpr std::chrono::seconds max_finite_time = std::chrono::years(150);
  return time.tv_sec > max_finite_time.count()
             ? never
             : std::chrono::seconds(std::max(0L, time.tv_sec)) + Time(time.tv_nsec);
}

[[gnu::noinline]] int sleep_until(const Hook& self, Time deadline) {
  self->is_waiting = !execution->is_due(*self, deadline);
  self.step(
      {Action::sleep, nullptr, self->is_waiting ? WaitCondition::woken : WaitCondition::nothing, deadline});
  self->time = std::max(self->time, deadline);
  return 0;
}

Time read_clock(const Hook& self, clockid_t clock) {
  // A loop that polls the clock must terminate, so its reads advance time exponentially and count as sleeps.
  const int doublings = std::clamp(static_cast<int>(++self->clock_read_count / 256), 0, 20);
  const Time time = execution->get_time(*self) + 1us * (1 << doublings);
  if (doublings > 0 && !execution->is_due(*self, time)) sleep_until(self, time);
  self->time = time;
  ++self->write_count;
  return get_clock_origin(clock) + time;
}

int sleep_for(const Hook& self, timespec delay) { return sleep_until(self, compute_deadline(*self, &delay)); }

}  // namespace

Time to_virtual_time(clockid_t clock, const timespec* clock_time) {
  return clock_time == nullptr || to_duration(*clock_time) == never
             ? never
             : to_duration(*clock_time) - get_clock_origin(clock);
}

Time compute_deadline(const Thread& thread, const timespec* delay) {
  return delay == nullptr || to_duration(*delay) == never ? never
                                                          : execution->get_time(thread) + to_duration(*delay);
}

SOONER_HOOK int clock_gettime(clockid_t clock, timespec* clock_time) noexcept {
  const Hook self("clock_gettime");
  if (!self || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID || clock < 0)
    return SOONER_REAL(clock_gettime)(clock, clock_time);
  const Time time = read_clock(self, clock);
  *clock_time = {time / 1s, (time % 1s).count()};
  return 0;
}

SOONER_HOOK int gettimeofday(timeval* clock_time, void* zone) noexcept {
  const Hook self("gettimeofday");
  if (!self) return SOONER_REAL(gettimeofday)(clock_time, zone);
  const Time time = read_clock(self, CLOCK_REALTIME);
  *clock_time = {time / 1s, time % 1s / 1us};
  return 0;
}

SOONER_HOOK time_t time(time_t* clock_time) noexcept {
  const Hook self("time");
  if (!self) return SOONER_REAL(time)(clock_time);
  const time_t seconds = read_clock(self, CLOCK_REALTIME) / 1s;
  if (clock_time != nullptr) *clock_time = seconds;
  return seconds;
}

SOONER_HOOK int nanosleep(const timespec* delay, timespec* remaining) {
  const Hook self("nanosleep");
  return self ? sleep_for(self, *delay) : SOONER_REAL(nanosleep)(delay, remaining);
}

SOONER_HOOK int clock_nanosleep(clockid_t clock, int flags, const timespec* time, timespec* remaining) {
  const Hook self("clock_nanosleep");
  if (!self) return SOONER_REAL(clock_nanosleep)(clock, flags, time, remaining);
  return (flags & TIMER_ABSTIME) != 0 ? sleep_until(self, to_virtual_time(clock, time))
                                      : sleep_for(self, *time);
}

SOONER_HOOK int usleep(useconds_t microseconds) {
  const Hook self("usleep");
  return self ? sleep_for(self, {microseconds / 1'000'000, microseconds % 1'000'000 * 1000L})
              : SOONER_REAL(usleep)(microseconds);
}

SOONER_HOOK unsigned sleep(unsigned seconds) {
  const Hook self("sleep");
  return self ? sleep_for(self, {seconds, 0}) : SOONER_REAL(sleep)(seconds);
}

// sched_yield guarantees no context switch, so the hook forces none. It is a step only in a loop that has no
// other step.
SOONER_HOOK int sched_yield() noexcept {
  const Hook self("sched_yield");
  if (!self) return SOONER_REAL(sched_yield)();
  const bool was_yielding = std::exchange(self->has_yielded, true);
  if (was_yielding) self.step({Action::proceed});
  return 0;
}

}  // namespace sooner::weave
