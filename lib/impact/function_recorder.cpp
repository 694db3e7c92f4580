#include "lib/impact/function_recorder.hpp"

#include <sys/single_threaded.h>

#include <algorithm>
#include <cstring>

#include "lib/process/current_process.hpp"

namespace sooner::impact {
namespace {

// A flag is 0 while its patch is in place.
constexpr Trace::Mark executed_flag = Trace::by_worker;
/// An earlier test has executed the function, and its patch could not be applied again.
constexpr std::uint8_t unpatched_flag = executed_flag + 1;

constexpr std::size_t record_header_size = 2;

/// Another thread could be between two instructions that a patch overwrites.
bool is_single_threaded() { return __libc_single_threaded != 0 || ProcessStats().count_threads() == 1; }

/// Returns `count` zero-filled elements that are never freed, or null. The heap is avoided, because tests may
/// observe it.
template <class T>
T* map_array(std::size_t count, int flags) {
  void* const memory =
      mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  return memory != MAP_FAILED ? static_cast<T*>(memory) : nullptr;
}

/// Calls `visit` with the index of each element of `flags` that equals `value`.
template <class Visitor>
void for_each_flag(std::span<const std::uint8_t> flags, std::uint8_t value, const Visitor& visit) {
  for (std::size_t index = 0; index < flags.size(); ++index) {
    const void* const found = std::memchr(&flags[index], value, flags.size() - index);
    if (found == nullptr) return;
    index = static_cast<const std::uint8_t*>(found) - flags.data();
    visit(index);
  }
}

}  // namespace

void FunctionRecorder::publish_plan(const Snapshot& snapshot, std::span<const std::uint32_t> work_items) {
  SharedState& shared = *shared_;
  if (work_items.empty() || snapshot.modules.size() >= shared.modules.size()) return;
  for (std::size_t index = 0; index < snapshot.modules.size(); ++index)
    shared.modules[index].module_name = hash(snapshot.modules[index]);
  std::uint32_t count = 0;
  for (const Snapshot::Entry& entry : snapshot.entries) {
    if ((entry.flags & Snapshot::Entry::traced) == 0) continue;
    if (count == max_function_count) return;
    shared.patches[count] = {static_cast<std::uint32_t>(entry.address + entry.patch_offset), count};
    shared.symbol_ids[count] = entry.symbol_id;
    ++shared.modules[entry.module].count;
    ++count;
  }
  shared.function_count = count;
  for (const std::uint32_t work_item : work_items) shared.needs_record.at(work_item) = true;
  shared.is_plan_published = true;
}

std::vector<FunctionRecorder::Record> FunctionRecorder::list_records() const {
  std::vector<Record> records;
  const std::size_t size = std::min<std::uint64_t>(shared_->log_size, shared_->log.size());
  std::span<const std::uint32_t> rest = std::span(shared_->log).first(size);
  while (rest.size() >= record_header_size) {
    const std::uint32_t work_item_number = rest[0];
    const std::uint32_t symbol_count = rest[1];
    rest = rest.subspan(record_header_size);
    // The log was full, or a worker was killed before it wrote this header.
    if (work_item_number == 0 || symbol_count > rest.size()) break;
    records.push_back({work_item_number - 1, rest.first(symbol_count)});
    rest = rest.subspan(symbol_count);
  }
  return records;
}

bool FunctionRecorder::should_record(std::uint32_t work_item) const {
  return shared_->is_plan_published && work_item < max_test_count && shared_->needs_record[work_item];
}

void FunctionRecorder::prepare_process() {
  if (patch_state_ == PatchState::absent && shared_->is_plan_published && is_single_threaded())
    apply_patches();
}

void FunctionRecorder::apply_patches() {
  patch_state_ = PatchState::failed;
  const std::uint32_t count = shared_->function_count;
  auto* const flags = map_array<std::uint8_t>(count, MAP_SHARED);
  applied_patches_ = map_array<AppliedPatch>(count, MAP_PRIVATE);
  if (flags == nullptr || applied_patches_ == nullptr) return;
  set_mark(executed_flag);
  if (!patch_functions(shared_->modules.data(), shared_->patches, flags, applied_patches_)) return;
  flags_ = {flags, count};
  patch_state_ = PatchState::applied;
}

void FunctionRecorder::begin_test(std::uint32_t work_item) {
  const bool is_first_test = !std::exchange(has_begun_a_test_, true);
  if (!should_record(work_item)) return;
  // The time before the first test counts as the worker's set-up, whose cost decides how it is reused.
  if (!is_first_test) prepare_process();
  if (patch_state_ == PatchState::absent) return;
  append_record(work_item, 0);
  reset_flags();
}

void FunctionRecorder::reset_flags() {
  if (!is_single_threaded()) {
    for_each_flag(flags_, executed_flag, [&](std::size_t index) { flags_[index] = unpatched_flag; });
    return;
  }
  const auto reapply_patch = [&](std::size_t index) {
    flags_[index] = 0;
    // The store is atomic, because a signal handler may call the function.
    const auto [word, value] = applied_patches_[index];
    std::atomic_ref(*word).store(value, std::memory_order_release);
  };
  for_each_flag(flags_, executed_flag, reapply_patch);
  for_each_flag(flags_, unpatched_flag, reapply_patch);
}

void FunctionRecorder::end_test(std::uint32_t work_item) {
  if (patch_state_ != PatchState::applied || !should_record(work_item)) return;
  shared_->needs_record[work_item] = false;
  std::uint32_t symbol_count = 0;
  for_each_flag(flags_, executed_flag, [&](std::size_t /*index*/) { ++symbol_count; });
  std::span<SymbolId> unwritten = append_record(work_item, symbol_count);
  for_each_flag(flags_, executed_flag, [&](std::size_t index) {
    // Another thread may have set more flags since they were counted.
    if (unwritten.empty()) return;
    unwritten.front() = shared_->symbol_ids[index];
    unwritten = unwritten.subspan(1);
  });
}

/// Returns the space for the record's symbol IDs, which is empty if the log is full.
std::span<SymbolId> FunctionRecorder::append_record(std::uint32_t work_item, std::uint32_t symbol_count) {
  const std::size_t size = record_header_size + symbol_count;
  const std::uint64_t start = shared_->log_size.fetch_add(size);
  if (start + size > shared_->log.size()) return {};
  const std::span record = std::span(shared_->log).subspan(start, size);
  record[0] = work_item + 1;
  record[1] = symbol_count;
  return record.subspan(record_header_size);
}

}  // namespace sooner::impact
