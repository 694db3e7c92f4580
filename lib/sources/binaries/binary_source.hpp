#pragma once

#include "lib/process/subprocess.hpp"
#include "lib/sources/binaries/listing_requests.hpp"
#include "lib/sources/path_source.hpp"

namespace sooner {

/// Other binaries that are linked with sooner, each of which is a test server, and those of sooner-lite.
class BinarySource final : public PathSource {
 public:
  struct Options {
    WorkerSettings settings;
    /// How many binaries may be listed at a time.
    std::size_t job_count = 1;
    /// Holds a history of impact analysis for each binary. Empty for no analysis.
    std::string impact_directory;
    /// Whether a listing may write to those histories.
    bool may_record = false;
    /// As in ServerConfig.
    bool is_for_order_only = false;
    std::vector<Override> overrides = {};
    /// The words of --launcher.
    std::vector<std::string> launcher = {};
  };

  struct BinaryRequest {
    /// Its `program` is not used.
    TestOrigin origin;
    Command command;
    /// Every test of the binary gets these too.
    std::vector<std::string> tags = {};
    /// As ServedProgram::timeout.
    std::optional<Duration> timeout = {};
    /// The last argument of `command` is a binary of sooner-lite.
    bool is_lite = false;
  };

  explicit BinarySource(Options options) : options_(std::move(options)) {}

  /// Recognizes a binary by a marker in its file, without running it.
  std::vector<NameClaim> claim_path(const PathArgument& argument) override;
  /// Adds a binary that no PATH names. It is called before list_tests.
  void add_binary(BinaryRequest request) { binaries_.push_back({std::move(request)}); }
  /// A binary that cannot list its tests becomes one test that errors.
  void list_tests(TestCatalog& catalog) override;
  [[nodiscard]] std::string get_build_identity() const override { return build_identity_; }
  std::vector<RunFailed> take_startup_failures() override { return std::exchange(startup_failures_, {}); }

 private:
  struct Binary {
    BinaryRequest request;
    ServedProgram program = {};
    ListingReply reply = {};
    /// Its strings refer to `reply`.
    Listing listing = {};
  };

  void set_up_program(Binary& binary) const;
  void add_tests(Binary& binary, TestCatalog& catalog);
  void add_placeholder(Binary& binary, std::string error, TestCatalog& catalog);

  const Options options_;
  std::vector<const PathArgument*> arguments_;
  std::deque<Binary> binaries_;
  std::vector<std::string> notes_;
  std::string build_identity_;
  std::vector<RunFailed> startup_failures_;
};

/// Returns whether the file at `path` can be a test server. It does not run the file.
bool is_sooner_binary(const std::string& path);

}  // namespace sooner
