#include "lib/process/temporary_directory.hpp"

#include <cstdlib>
#include <filesystem>

#include "lib/process/unique_fd.hpp"

namespace sooner {

namespace fs = std::filesystem;

TemporaryDirectory::TemporaryDirectory() : path_(fs::canonical(fs::temp_directory_path()) / "sooner-XXXXXX") {
  check_syscall(mkdtemp(path_.data()) == nullptr ? -1 : 0, "cannot create a temporary directory");
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace sooner
