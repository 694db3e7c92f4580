#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "lib/lite/session.hpp"
#include "lib/runtime/platform.hpp"
#include "lib/runtime/usage_error.hpp"

namespace sooner {
namespace {

struct StartPaths {
  std::string executable;
  std::string working_directory;
};

StartPaths& get_start_paths() {
  static StartPaths& paths = *new StartPaths;
  return paths;
}

int run_lite(std::span<char* const> arguments) {
  std::error_code ignored;
  get_start_paths() = {
      std::filesystem::absolute(arguments.empty() ? "" : arguments.front(), ignored).string(),
      std::filesystem::current_path(ignored).string()};
  const lite::Options options = lite::parse_options(arguments.subspan(arguments.empty() ? 0 : 1));
  using Action = lite::Options::Action;
  if (options.action == Action::print_help) {
    std::fputs(lite::help_text, stdout);
    return 0;
  }
  // A check in the destructor of a global may still refer to the tree.
  static TestTree* tree = nullptr;
  tree = new TestTree;
  build_tree(get_registry(), *tree);
  get_registry().is_closed = true;
  if (tree->work_items.empty())
    throw_usage_error("this binary has no tests. If they are in a static library, link it whole.");
  const bool is_served = options.action == Action::send_listing || options.action == Action::serve;
  return is_served ? lite::serve_runner(*tree, options) : lite::run_in_console(*tree, options);
}

}  // namespace

std::string platform::get_executable_path() { return get_start_paths().executable; }
std::string platform::get_initial_directory() { return get_start_paths().working_directory; }

int run(int argc, char** argv) {
#ifdef __cpp_exceptions
  try {
    return run_lite({argv, argv + argc});
  } catch (const UsageError& error) {
    return print_usage_error(error.what());
  }
#else
  return run_lite({argv, argv + argc});
#endif
}

}  // namespace sooner

// A program's own `main` replaces this one. Where the linker has no weak symbols, it defines SOONER_NO_MAIN.
#if defined(SOONER_NO_MAIN)
#elif defined(__MINGW32__)
// MinGW's library calls this only if the program has no `main`.
extern "C" int __stdcall WinMain(struct HINSTANCE__*, struct HINSTANCE__*, char*, int) {
  return sooner::run(__argc, __argv);
}
#elif defined(__GNUC__)
[[gnu::weak]] int main(int argc, char** argv) { return sooner::run(argc, argv); }
#else
int main(int argc, char** argv) { return sooner::run(argc, argv); }
#endif
