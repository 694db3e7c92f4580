#include "lib/sources/lite/lite_server.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include <cstring>

#include "lib/common/codec.hpp"
#include "lib/process/wait_status.hpp"
#include "lib/runner/source.hpp"
#include "lib/sources/frameworks/drivers.hpp"
#include "lib/sources/lite/frame_reader.hpp"
#include "lib/sources/lite/lite_pool.hpp"
#include "lib/sources/path_source.hpp"
#include "lib/sources/server/test_server.hpp"

namespace sooner {
namespace {

class LiteSource final : public Source {
 public:
  explicit LiteSource(Command command) : command_(std::move(command)) {}

  void list_tests(TestCatalog& catalog) override {
    Command command = command_;
    command.arguments.emplace_back(lite::list_flag);
    const ProcessOutcome outcome = run_command(command);
    if (!outcome) throw std::runtime_error(fmt::format("It {}.", outcome.error().message));
    const TestOrigin& origin = catalog.origins.emplace_back(&program_);
    std::map<std::size_t, const SharedFixture*> fixtures{{0, nullptr}};
    FrameReader reader;
    reader.read(outcome->output, [&](std::string bytes) {
      std::optional<lite::Message> message = decode<lite::Message>(messages_.emplace_back(std::move(bytes)));
      if (!message) throw std::runtime_error("It sent an invalid list of its tests.");
      if (auto* const started = std::get_if<lite::ProgramStarted>(&*message)) started_ = std::move(*started);
      auto* const test = std::get_if<lite::TestDeclared>(&*message);
      if (test == nullptr) return;
      test->declaration.name = copy_to_arena(test->declaration.name);
      const auto [fixture, is_new] = fixtures.try_emplace(test->shared_fixture);
      if (is_new) fixture->second = &catalog.shared_fixtures.emplace_back(test->declaration.get_suite_name());
      catalog.add_rows({.declaration = &catalog.declarations.emplace_back(test->declaration),
                        .metadata = &catalog.metadata.emplace_back(std::move(test->metadata)),
                        .origin = &origin,
                        .shared_fixture = fixture->second,
                        .index_in_program = static_cast<std::uint32_t>(catalog.tests.size())});
    });
    if (!started_ || outcome->wait_status != 0) {
      throw std::runtime_error(fmt::format("It {} when it was to list its tests.\n{}{}",
                                           format_wait_status(outcome->wait_status), reader.take_output(),
                                           outcome->error_output.substr(0, 10'000)));
    }
  }

  std::unique_ptr<WorkerPool> make_pool(const PoolOptions& options) override {
    return make_lite_pool(command_, started_->tree_hash, options);
  }
  [[nodiscard]] std::string get_build_identity() const override {
    return get_file_version(command_.arguments.back());
  }
  [[nodiscard]] const lite::ProgramStarted& get_start() const { return *started_; }

 private:
  const Command command_;
  ProgramInfo program_;
  /// The strings of the declarations refer to these.
  std::deque<std::string> messages_;
  std::optional<lite::ProgramStarted> started_;
};

}  // namespace

bool is_lite_binary(const std::string& path) {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  const off_t size = lseek(file.get(), 0, SEEK_END);
  void* const address = size > 0 ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0) : MAP_FAILED;
  if (address == MAP_FAILED) return false;
  const std::string_view bytes(static_cast<const char*>(address), size);
  const auto has_marker = [&] {
    try {
      // This skips the debug information, which may be most of the file.
      const ElfFile binary(path);
      if (binary.find_section_by_name(".rodata") != nullptr) return contains_text(binary, lite::frame_marker);
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): it may be ELF of another class.
    }
    return memmem(address, size, lite::frame_marker.data(), lite::frame_marker.size()) != nullptr;
  };
  const bool is_lite = (bytes.starts_with("\177ELF") || bytes.starts_with("MZ")) && has_marker();
  munmap(address, size);
  return is_lite;
}

bool can_list_lite_tests(Command command) {
  command.arguments.emplace_back(lite::list_flag);
  command.timeout = std::chrono::seconds(30);
  const ProcessOutcome outcome = run_command(command);
  return outcome && outcome->wait_status == 0 && outcome->output.contains(lite::frame_marker);
}

void run_lite_server(const Command& command, MessageSocket socket) {
  LiteSource source(command);
  TestCatalog catalog;
  source.list_tests(catalog);
  catalog.check_unique_names();
  TestServer server(std::move(socket), {source.get_start().tree_hash, source.get_build_identity()});
  if (server.get_config().requests_listing) {
    Listing listing = make_listing(catalog);
    listing.startup_failures = source.get_start().startup_failures;
    server.send_listing(listing);
  } else {
    apply_overrides(server.get_config().overrides, catalog, server.get_config().name_prefix);
    server.serve(source, catalog, {}, {});
  }
  _exit(0);
}

}  // namespace sooner
