#include "lib/worker/record_log.hpp"

#include <algorithm>
#include <cstring>
#include <thread>

#include "lib/common/codec.hpp"

namespace sooner {
namespace {

// An entry is the size of a record, the record, and padding. The size is stored last and is never 0, so 0
// marks an unfinished entry.
using Header = std::uint32_t;

std::uint64_t get_entry_size(std::uint64_t record_size) {
  return (record_size + 2 * sizeof(Header) - 1) / sizeof(Header) * sizeof(Header);
}

std::atomic_ref<Header> get_header(const char* entry) {
  return std::atomic_ref(*reinterpret_cast<Header*>(const_cast<char*>(entry)));
}

/// A thread that outlives its test may be in the middle of `append`.
void wait_for_header(const char* entry) {
  constexpr int max_wait_count = 100;
  for (int count = 0; count < max_wait_count && get_header(entry) == 0; ++count)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace

void RecordLog::append(const EventRecord& record) {
  const std::uint32_t max_end = affects_verdict(record.event) ? capacity : capacity / 8 * 7;
  std::uint32_t begin = size_.load();
  std::size_t max_string_size = 0;
  std::size_t record_size = 0;
  do {
    max_string_size = begin > capacity / 2 ? 1000 : 4 << 20;
    record_size = 0;
    Encoder([&](std::string_view chunk) { record_size += chunk.size(); }, max_string_size).encode(record);
    if (begin + get_entry_size(record_size) > max_end) return;
  } while (
      !size_.compare_exchange_weak(begin, static_cast<std::uint32_t>(begin + get_entry_size(record_size))));

  char* cursor = &bytes_[begin + sizeof(Header)];
  Encoder([&](std::string_view chunk) { cursor = std::ranges::copy(chunk, cursor).out; }, max_string_size)
      .encode(record);
  get_header(&bytes_[begin]) = static_cast<Header>(record_size);
}

std::uint32_t RecordLog::size() const { return std::min(size_.load(), capacity); }

std::vector<std::string> RecordLog::read(std::uint32_t& offset, std::uint32_t end,
                                         Unfinished unfinished) const {
  std::vector<std::string> records;
  // The worker can overwrite any number that it shares, so none is trusted.
  end = std::min<std::uint32_t>(end, capacity) / sizeof(Header) * sizeof(Header);
  while (offset < end) {
    const char* const entry = &bytes_[offset];
    if (unfinished == Unfinished::wait) wait_for_header(entry);
    const Header record_size = get_header(entry);
    if (record_size == 0 || get_entry_size(record_size) > end - offset) {
      if (unfinished == Unfinished::stop) break;
      records.emplace_back();
      offset = end;
    } else {
      records.emplace_back(entry + sizeof(Header), record_size);
      offset += static_cast<std::uint32_t>(get_entry_size(record_size));
    }
  }
  return records;
}

bool RecordLog::clear(std::uint32_t expected_size) {
  std::memset(bytes_.data(), 0, std::min(expected_size, capacity));
  return size_.compare_exchange_strong(expected_size, 0);
}

}  // namespace sooner
