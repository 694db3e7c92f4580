#include "lib/weave/persistent_state.hpp"

#include <absl/strings/str_split.h>
#include <sys/mman.h>

#include <cinttypes>

#include "lib/process/proc_files.hpp"
#include "lib/symbols/segments.hpp"
#include "lib/weave/code_index.hpp"
#include "lib/weave/heap.hpp"

namespace sooner::weave {
namespace {

std::vector<UserAddressRanges::Range> list_shared_mappings() {
  std::vector<UserAddressRanges::Range> ranges;
  const std::vector<std::string> mappings = absl::StrSplit(read_proc_file("/proc/self/maps"), '\n');
  for (const std::string& mapping : mappings) {
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
    if (mapping.contains(" rw-s ") &&
        std::sscanf(mapping.c_str(), "%" SCNxPTR "-%" SCNxPTR, &begin, &end) == 2)
      ranges.push_back({begin, end - begin});
  }
  return ranges;
}

}  // namespace

bool WordPart::is_mapped() const {
  return msync(reinterpret_cast<void*>(align_down_to_page(address)), 1, MS_ASYNC) == 0;
}

void PersistentState::clear() {
  word_numbers_.clear();
  words_.clear();
  shared_mappings_.reset();
  has_carried_shared_state_ = false;
}

void PersistentState::begin_schedule() {
  ++schedule_;
  accessed_words_.clear();
}

bool PersistentState::is_variable(std::uintptr_t address) {
  if (UserAddressRanges::has(user_address_ranges->constants, address)) return false;
  if (is_user_static_data(address) || Heap::owns(reinterpret_cast<const void*>(address)) ||
      user_address_ranges->host_stack.has(address))
    return true;
  if (!shared_mappings_) shared_mappings_ = list_shared_mappings();
  return !UserAddressRanges::has(*shared_mappings_, address);
}

PersistentState::Word& PersistentState::get_word(std::uintptr_t address) {
  std::uint32_t& number = word_numbers_[address];
  if (number == 0) {
    words_.push_back({address, WordPart{address, 0}.load(), is_variable(address)});
    number = static_cast<std::uint32_t>(words_.size());
  }
  Word& word = words_[number - 1];
  if (word.schedule != schedule_ && word.is_variable) {
    record_result(word);
    word.schedule = schedule_;
    word.thread.reset();
    word.accessed_mask = 0;
    accessed_words_.push_back(address);
  }
  return word;
}

void PersistentState::record_result(Word& word) {
  const std::uint64_t mask = std::exchange(word.overwritten_mask, 0);
  const std::uint64_t value = WordPart{word.address, mask}.load();
  word.varying_bits |= (value ^ word.result) & mask & word.result_mask;
  word.result = (word.result & ~mask) | (value & mask);
  word.result_mask |= mask;
}

PersistentState::Effect PersistentState::record(const Access& access) {
  Effect effect;
  WordPart::for_each(access.address, access.size, [&](WordPart part) {
    Word& word = get_word(part.address);
    if (!word.is_variable) return;
    effect.is_variable = true;
    const std::uint64_t first_mask = part.mask & ~word.accessed_mask;
    word.accessed_mask |= part.mask;
    if (access.writes) word.written_mask |= part.mask;
    if (access.thread && word.thread && access.thread != word.thread) word.is_shared = true;
    if (access.thread) word.thread = access.thread;
    if (first_mask != 0) {
      const bool reads =
          !access.writes || (access.write_hook != nullptr && may_read_before_write(access.write_hook));
      const bool is_carried = reads && ((part.load() ^ word.initial_value) & first_mask) != 0;
      if (!reads) word.overwritten_mask |= first_mask;
      word.is_carried |= is_carried;
      effect.is_carried |= is_carried;
    }
    has_carried_shared_state_ |= word.is_carried && word.is_shared;
  });
  return effect;
}

std::vector<WordPart> PersistentState::list_schedule_dependent_parts() {
  std::vector<WordPart> parts;
  for (Word& word : words_) {
    if (word.overwritten_mask != 0 && WordPart{word.address, 0}.is_mapped()) record_result(word);
    // A container that collects results relinks its nodes without reading every link first.
    const bool is_link = Heap::owns(reinterpret_cast<const void*>(word.address)) &&
                         looks_like_pointer(static_cast<std::int64_t>(word.result));
    if (word.varying_bits != 0 && !is_link) parts.push_back({word.address, word.varying_bits});
  }
  return parts;
}

std::vector<WordPart> PersistentState::list_modified_parts() const {
  std::vector<WordPart> parts;
  std::uintptr_t mapped_page = 0;
  for (const Word& word : words_) {
    WordPart part{word.address, word.written_mask};
    if (!word.is_variable || (align_down_to_page(word.address) != mapped_page && !part.is_mapped())) continue;
    mapped_page = align_down_to_page(word.address);
    // Uninstrumented code may have written it. On the stack, the test's other variables may have changed too.
    part.mask |= (part.load() ^ word.initial_value) & word.accessed_mask;
    if (part.mask != 0) parts.push_back(part);
  }
  return parts;
}

}  // namespace sooner::weave
