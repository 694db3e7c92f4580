#pragma once

#include "lib/sources/binaries/binary_source.hpp"
#include "lib/sources/projects/entry_listing.hpp"
#include "lib/sources/projects/entry_program.hpp"
#include "lib/sources/projects/project.hpp"

namespace sooner {

/// The entries of CMake and Meson build directories.
class ProjectSource final : public PathSource {
 public:
  /// `timeout` is that of --timeout. If it is set, it replaces each project's default.
  ProjectSource(BinarySource::Options options, std::optional<Duration> timeout)
      : options_(options), timeout_(timeout), sooner_binaries_(std::move(options)) {}

  /// Throws UsageError for the sources of a project, and for a build directory with nothing to run.
  std::vector<NameClaim> claim_path(const PathArgument& argument) override;
  void list_tests(TestCatalog& catalog) override;
  /// Returns the modification times of the entries' programs.
  [[nodiscard]] std::string get_build_identity() const override;
  std::vector<RunFailed> take_startup_failures() override { return sooner_binaries_.take_startup_failures(); }

 private:
  struct ClaimedProject {
    const PathArgument* argument;
    Project project;
    /// One for each entry. That of a sooner binary which serves its own tests is not used.
    std::vector<EntryProgram> programs = {};
    std::vector<EntryListing> listings = {};
  };

  void make_programs(ClaimedProject& claimed) const;
  void add_project(ClaimedProject& claimed, TestCatalog& catalog);

  const BinarySource::Options options_;
  const std::optional<Duration> timeout_;
  BinarySource sooner_binaries_;
  std::deque<ClaimedProject> projects_;
  std::string build_identity_;
};

}  // namespace sooner
