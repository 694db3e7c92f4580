#include "lib/impact/system_inputs.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <filesystem>
#include <fstream>

#include "lib/impact/hooks.hpp"
#include "lib/impact/symbol_names.hpp"
#include "lib/process/subprocess.hpp"
#include "lib/symbols/bytes.hpp"

namespace sooner::impact {
namespace {

/// Returns the file name of the module that defines `symbol`, or nullopt if none does. The name is empty if
/// the symbol's address is in no module, as that of a thread_local is.
std::optional<std::string> find_defining_module(const std::string& symbol) {
  const void* const address = dlsym(RTLD_DEFAULT, symbol.c_str());
  // A test must not see this lookup's error.
  dlerror();
  if (address == nullptr) return std::nullopt;
  Dl_info module{};
  return dladdr(address, &module) != 0 ? std::string(get_basename(module.dli_fname)) : "";
}

}  // namespace

Hash hash_host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return hash(name.data());
}

Hash hash_user_entry(const std::string& user_id) {
  // The lookup may load libraries and open sockets, which the workers must not inherit.
  const ProcessOutcome outcome = run_in_child([&]() -> std::string {
    const passwd* const entry = getpwuid(static_cast<uid_t>(std::stoul(user_id)));
    if (entry == nullptr) return "no entry";
    std::string text = std::to_string(entry->pw_gid);
    for (const char* field :
         {entry->pw_name, entry->pw_passwd, entry->pw_gecos, entry->pw_dir, entry->pw_shell})
      text += fmt::format(":{}", field != nullptr ? field : "");
    return text;
  });
  return hash(outcome ? outcome->output : outcome.error().message, Hash{getuid()} << 32 | geteuid());
}

Hash hash_cpu_info() {
  std::ifstream file("/proc/cpuinfo");
  Hash digest = 0;
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with("cpu MHz")) digest = hash(line, digest);
  }
  return digest;
}

Hash hash_resolved_path(const std::string& path) {
  std::error_code error;
  const std::filesystem::path resolved = std::filesystem::canonical(path, error);
  return hash(resolved.native(), error.value());
}

Hash hash_symbol_lookup(const std::string& symbol) {
  const std::optional<std::string> module = find_defining_module(symbol);
  return module ? hash(*module) : 0;
}

bool is_trackable_symbol(const std::string& symbol) {
  if (is_hooked(symbol) || is_environment_symbol(symbol)) return false;
  const std::optional<std::string> module = find_defining_module(symbol);
  return !module || starts_with_any(*module, {"libc.so.", "libm.so."});
}

}  // namespace sooner::impact
