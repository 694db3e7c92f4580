#include "lib/process/inherited_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "lib/process/proc_files.hpp"
#include "lib/process/unique_fd.hpp"

namespace sooner {

InheritedFiles::InheritedFiles() {
  for (const int descriptor : list_descriptors()) {
    struct stat file{};
    if (descriptor <= STDERR_FILENO || fstat(descriptor, &file) != 0) continue;
    const int flags = fcntl(descriptor, F_GETFL);
    const int access_mode = flags & O_ACCMODE;
    const off_t offset = lseek(descriptor, 0, SEEK_CUR);
    const bool is_input = access_mode == O_RDONLY || (access_mode == O_RDWR && file.st_size > 0);
    const bool has_offset = offset >= 0 && (S_ISREG(file.st_mode) || S_ISDIR(file.st_mode));
    if (has_offset && is_input && !holds_file_lock(descriptor))
      files_.push_back({descriptor, flags & ~(O_NOFOLLOW | O_TMPFILE), offset});
  }
}

void InheritedFiles::reopen() const {
  for (const auto& [descriptor, status_flags, offset] : files_) {
    const UniqueFd reopened(open(fmt::format("/proc/self/fd/{}", descriptor).c_str(), status_flags));
    if (reopened.get() < 0 || lseek(reopened.get(), offset, SEEK_SET) < 0) continue;
    dup3(reopened.get(), descriptor, (fcntl(descriptor, F_GETFD) & FD_CLOEXEC) != 0 ? O_CLOEXEC : 0);
  }
}

}  // namespace sooner
