#include "lib/weave/leak_check.hpp"

#include <absl/container/flat_hash_set.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>

namespace sooner::weave {

const Heap::Block* find_leak(Heap& heap, std::span<const std::uintptr_t> roots) {
  if (std::ranges::none_of(heap.get_blocks(), &Heap::Block::may_leak)) return nullptr;
  absl::flat_hash_set<const Heap::Block*> reachable;
  std::vector<const Heap::Block*> pending;
  const auto scan = [&](std::span<const std::uintptr_t> words) {
    for (const std::uintptr_t word : words) {
      const Heap::Block* block = heap.find_block(remove_pointer_tag(word));
      if (block != nullptr && !block->is_freed && reachable.insert(block).second) pending.push_back(block);
    }
  };
  // The standard library links the nodes of a container in uninstrumented code, next to a size that
  // instrumented code updates. So the neighbours of a root are scanned too, where they can be read.
  std::array<std::uintptr_t, 8> words{};
  const pid_t process = getpid();
  for (const std::uintptr_t root : roots) {
    for (const std::uintptr_t start : {root - sizeof words, root}) {
      const iovec local{words.data(), sizeof words};
      const iovec remote{reinterpret_cast<void*>(start), sizeof words};
      const ssize_t size = process_vm_readv(process, &local, 1, &remote, 1, 0);
      // Where the system call is forbidden, only the root itself is known to be readable.
      if (size < 0 && errno != EFAULT) scan({reinterpret_cast<const std::uintptr_t*>(root), 1});
      scan(std::span(words).first(std::max(0L, size) / sizeof root));
    }
  }
  while (!pending.empty()) {
    const Heap::Block& block = *pending.back();
    pending.pop_back();
    scan({reinterpret_cast<const std::uintptr_t*>(block.start), block.size / sizeof block.start});
  }
  const auto leak = std::ranges::find_if(heap.get_blocks(), [&](const Heap::Block& block) {
    return block.may_leak() && !reachable.contains(&block);
  });
  return leak != heap.get_blocks().end() ? &*leak : nullptr;
}

}  // namespace sooner::weave
