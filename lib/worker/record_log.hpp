// The events of a worker, in memory that outlives its process.
#pragma once

#include <array>
#include <vector>

#include "lib/runtime/test_events.hpp"

namespace sooner {

/// An append-only log of encoded EventRecords. All zeros is an empty log, so it can live in shared memory.
class RecordLog {
 public:
  static constexpr std::uint32_t capacity = 16 << 20;

  /// Any thread, forked child or signal handler may call this. As the log fills, strings are truncated, and
  /// then records are dropped: first those that do not affect a verdict.
  void append(const EventRecord& record);

  /// Returns the offset of the end of the log.
  [[nodiscard]] std::uint32_t size() const;

  /// What `read` does at a record that another thread has not finished writing.
  enum class Unfinished {
    stop,
    /// Waits briefly, and then ends the result with an empty string, which is an invalid record.
    wait,
  };
  /// Returns the records from `offset` to `end`, which are results of `size`, and advances `offset` past
  /// them.
  [[nodiscard]] std::vector<std::string> read(std::uint32_t& offset, std::uint32_t end,
                                              Unfinished unfinished) const;

  /// Empties the log if its size is still `expected_size`, and returns whether it was. The bytes before
  /// `expected_size` are erased either way.
  bool clear(std::uint32_t expected_size);

 private:
  std::atomic<std::uint32_t> size_;
  alignas(std::uint32_t) std::array<char, capacity> bytes_;
};

class RecordLogSink final : public EventSink {
 public:
  explicit RecordLogSink(RecordLog& log) : log_(log) {}
  void append(const EventRecord& record) override { log_.append(record); }

 private:
  RecordLog& log_;
};

}  // namespace sooner
