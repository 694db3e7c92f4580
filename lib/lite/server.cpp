// The side of a lite binary that `sooner run` drives.
#include <cstdio>

#include "lib/common/codec.hpp"
#include "lib/lite/session.hpp"
#include "lib/lite/system.hpp"

namespace sooner::lite {
namespace {

#ifdef _WIN32
constexpr const char* null_device = "NUL";
#else
constexpr const char* null_device = "/dev/null";
#endif

void send_message(const Message& message) {
  static std::FILE* const channel = duplicate_stream(stdout, "w");
  std::string frame(frame_marker);
  for (const char byte : encode(message)) frame += format_hex_byte(static_cast<unsigned char>(byte));
  frame += '\n';
  std::fflush(stdout);
  std::fwrite(frame.data(), 1, frame.size(), channel);
  std::fflush(channel);
}

class ServerSession final : public Session {
 public:
  using Session::Session;

  void serve(const TestTree& tree) {
    std::FILE* const requests = duplicate_stream(stdin, "r");
    // A test that reads stdin must not wait for a request.
    [[maybe_unused]] const std::FILE* const input =
        requests != stdin ? std::freopen(null_device, "r", stdin) : stdin;
    std::array<char, 32> line{};
    while (std::fgets(line.data(), static_cast<int>(line.size()), requests) != nullptr) {
      index_ = std::strtoul(line.data(), nullptr, 10);
      send_message(run_test(tree.work_items.at(index_)));
    }
    tear_down();
  }

 private:
  void append(const EventRecord& record) override { send_message(record); }
  void on_test_start() override { send_message(TestStarted{index_}); }

  std::size_t index_ = 0;
};

}  // namespace

int serve_runner(const TestTree& tree, const Options& options) {
  std::fflush(stdout);
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  const bool sends_listing = options.action == Options::Action::send_listing;
  ProgramStarted started{.startup_failures = take_failures_outside_tests()};
  FixtureNumbering fixtures;
  for (const WorkItem& item : tree.work_items) {
    started.tree_hash = started.tree_hash * 31 + std::hash<std::string>()(item.format_name());
    if (!sends_listing || item.row > 0) continue;
    send_message(TestDeclared{*item.test_case, *item.metadata, fixtures.get_number(item)});
  }
  send_message(started);
  if (!sends_listing) ServerSession(tree, options.settings).serve(tree);
  return 0;
}

}  // namespace sooner::lite
