// The files that a program has open when it starts to fork workers.
#pragma once

#include <sys/types.h>

#include <vector>

namespace sooner {

/// A forked child shares each file offset with its parent. This class gives the child separate offsets.
class InheritedFiles {
 public:
  /// Records the regular files and directories that are open for reading now, and their offsets. A
  /// file that is write-only, or writable and still empty, stays shared, since separate offsets would
  /// overwrite each other's output. So does a locked file, since the lock belongs to the shared description.
  InheritedFiles();

  /// Reopens each recorded file under its descriptor, at the recorded offset. A file that cannot be reopened
  /// stays shared.
  void reopen() const;

 private:
  struct File {
    int descriptor;
    int status_flags;
    off_t offset;
  };

  std::vector<File> files_;
};

}  // namespace sooner
