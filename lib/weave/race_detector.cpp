#include "lib/weave/race_detector.hpp"

namespace sooner::weave {
namespace {

// The bits of a Kind.
constexpr int writes = 1;
constexpr int is_atomic = 2;

}  // namespace

RaceDetector::Outcome RaceDetector::add_to_word(std::uintptr_t word, std::uint8_t byte_mask,
                                                const Access& access, const VectorClock& clock) {
  Outcome outcome;
  std::uint32_t& list = lists_[word];
  for (std::uint32_t* link = &list; *link != 0;) {
    Record& record = records_[*link];
    const bool is_earlier = record.time <= clock[record.thread];
    if ((record.byte_mask & byte_mask) != 0 && record.thread != access.thread) {
      outcome.is_shared = true;
      if (!is_earlier && ((record.kind | access.kind) & writes) != 0 &&
          (record.kind & access.kind & is_atomic) == 0) {
        conflicting_access_ = record;
        outcome.conflicting_access = &conflicting_access_;
      }
    }
    // A record is redundant if every access that races with it also races with the new access.
    const bool is_redundant = is_earlier && (record.byte_mask & ~byte_mask) == 0 &&
                              (record.kind & writes) <= (access.kind & writes) &&
                              (access.kind & is_atomic) <= (record.kind & is_atomic);
    if (is_redundant) {
      unlink_record(*link);
    } else {
      link = &record.next;
    }
  }
  const std::uint32_t index = allocate_record();
  // Copy member by member, because a whole-struct copy would stall on the stores that just built `access`.
  Record& record = records_[index];
  record.location.code = access.location.code;
  record.location.call = access.location.call;
  record.time = access.time;
  record.thread = access.thread;
  record.kind = access.kind;
  record.byte_mask = byte_mask;
  record.next = std::exchange(list, index);
  return outcome;
}

RaceDetector::Outcome RaceDetector::add_multiword(std::uintptr_t address, std::size_t size,
                                                  const Access& access, const VectorClock& clock) {
  Outcome combined;
  for (const std::uintptr_t end = address + size; address < end && combined.conflicting_access == nullptr;) {
    const std::size_t chunk_size = std::min(end - address, word_size - address % word_size);
    const Outcome outcome = add(address, chunk_size, access, clock);
    combined = {outcome.conflicting_access, combined.is_shared || outcome.is_shared};
    address += chunk_size;
  }
  return combined;
}

const RaceDetector::Access* RaceDetector::remove_range(std::uintptr_t address, std::size_t size,
                                                       const VectorClock& clock) {
  const Access* conflicting_access = nullptr;
  for (std::uintptr_t word = address; word < address + size && record_count_ > 1; word += word_size) {
    std::uint32_t* list = lists_.find(word);
    while (list != nullptr && *list != 0) {
      Record& record = records_[*list];
      if (record.time > clock[record.thread]) {
        conflicting_access_ = record;
        conflicting_access = &conflicting_access_;
      }
      unlink_record(*list);
    }
  }
  return conflicting_access;
}

void RaceDetector::grow() { records_.resize(2 * records_.size()); }

void RaceDetector::clear() {
  lists_.clear();
  record_count_ = 1;
  free_list_ = 0;
}

}  // namespace sooner::weave
