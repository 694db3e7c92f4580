// The C library has a list of its streams, but libstdc++ has no list of its file buffers. Each open one
// holds a C stream, though. So if the program has a writable C stream, its memory is searched for objects
// that have the vtable of std::filebuf and point to such a stream.
#include "lib/process/stream_buffers.hpp"

#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <stdio_ext.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <iostream>
#include <span>
#include <utility>
#include <vector>

#include "lib/process/proc_files.hpp"
#include "lib/process/threads.hpp"
#include "lib/process/unique_fd.hpp"

extern "C" std::FILE* _IO_list_all;

namespace sooner {
namespace {

/// Larger mappings are not searched. They are a sanitizer's shadow memory, or take too long.
constexpr std::size_t max_mapping_size = std::size_t{256} << 20;

struct FileBuffer : std::filebuf {
  /// Returns the offset of the C stream's pointer in a std::filebuf.
  std::size_t get_stream_offset() {
    return reinterpret_cast<char*>(&_M_file) - reinterpret_cast<char*>(static_cast<std::filebuf*>(this));
  }
};

std::vector<const void*> list_writable_streams() {
  std::vector<const void*> streams;
  for (std::FILE* stream = _IO_list_all; stream != nullptr; stream = stream->_chain) {
    if (stream != stdout && stream != stderr && __fwritable(stream) != 0) streams.push_back(stream);
  }
  return streams;
}

/// Flushes the file buffers in the mapping from `begin` to `end` that hold one of `streams`. It reads through
/// `memory_descriptor`, which is /proc/self/mem, since that cannot fault and no sanitizer reports it.
void flush_file_buffers(int memory_descriptor, std::uintptr_t begin, std::uintptr_t end,
                        std::span<const void* const> streams) {
  const std::filebuf sample;
  const void* vtable = nullptr;
  std::memcpy(static_cast<void*>(&vtable), static_cast<const void*>(&sample), sizeof vtable);
  const std::size_t stream_offset = FileBuffer().get_stream_offset();

  static std::array<std::uintptr_t, 8192> words;
  const auto words_address = reinterpret_cast<std::uintptr_t>(words.data());
  for (std::uintptr_t block = begin; block < end; block += sizeof words) {
    const ssize_t size = pread(memory_descriptor, words.data(), std::min(sizeof words, end - block),
                               static_cast<off_t>(block));
    for (std::size_t index = 0; std::cmp_less(index * sizeof(void*), size); ++index) {
      const std::uintptr_t object = block + index * sizeof(void*);
      if (words[index] != reinterpret_cast<std::uintptr_t>(vtable) || object - words_address < sizeof words)
        continue;
      const void* stream = nullptr;
      const bool has_stream = pread(memory_descriptor, static_cast<void*>(&stream), sizeof stream,
                                    static_cast<off_t>(object + stream_offset)) > 0;
      if (has_stream && std::ranges::contains(streams, stream))
        reinterpret_cast<std::filebuf*>(object)->pubsync();
    }
  }
}

/// Searches the private, writable mappings: static data, the heap and the stack.
void flush_file_buffers(std::span<const void* const> streams) {
  const UniqueFd memory_descriptor(open("/proc/self/mem", O_RDONLY | O_CLOEXEC));
  const std::vector<std::string> mappings = absl::StrSplit(read_proc_file("/proc/self/maps"), '\n');
  for (const std::string& mapping : mappings) {
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
    if (mapping.contains(" rw-p ") &&
        std::sscanf(mapping.c_str(), "%" SCNxPTR "-%" SCNxPTR, &begin, &end) == 2 &&
        end - begin <= max_mapping_size)
      flush_file_buffers(memory_descriptor.get(), begin, end, streams);
  }
}

}  // namespace

void flush_all_streams() {
  std::cout.flush();
  std::clog.flush();
  const std::vector<const void*> streams = list_writable_streams();
  if (!streams.empty() && list_other_threads().empty()) flush_file_buffers(streams);
  std::fflush(nullptr);
}

}  // namespace sooner
