// Three generators of unique numbers: the current minute, joined to a counter that starts again each minute.
#pragma once

#include <atomic>
#include <mutex>

constexpr long numbers_a_minute = 1000;

/// Two threads that cross into a new minute can both reset the counter.
class NaiveGenerator {
 public:
  long next(long minute) {
    if (minute_.load() != minute) {
      minute_.store(minute);
      counter_.store(0);
    }
    return minute * numbers_a_minute + counter_.fetch_add(1);
  }

 private:
  std::atomic<long> minute_ = 0;
  std::atomic<long> counter_ = 0;
};

/// Only one thread resets it. But another can count between that thread's decision and its reset.
class CleverGenerator {
 public:
  long next(long minute) {
    long known = minute_.load();
    if (known != minute && minute_.compare_exchange_strong(known, minute)) counter_.store(0);
    return minute * numbers_a_minute + counter_.fetch_add(1);
  }

 private:
  std::atomic<long> minute_ = 0;
  std::atomic<long> counter_ = 0;
};

class LockedGenerator {
 public:
  long next(long minute) {
    const std::lock_guard lock(mutex_);
    if (minute_.load() != minute) {
      minute_.store(minute);
      counter_.store(0);
    }
    return minute * numbers_a_minute + counter_.fetch_add(1);
  }

 private:
  std::mutex mutex_;
  std::atomic<long> minute_ = 0;
  std::atomic<long> counter_ = 0;
};
