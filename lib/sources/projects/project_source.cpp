#include "lib/sources/projects/project_source.hpp"

#include <fmt/format.h>

#include <ranges>

#include "lib/runner/errors.hpp"
#include "lib/sources/lite/lite_server.hpp"
#include "lib/sources/projects/entry_graph.hpp"
#include "lib/sources/projects/entry_tests.hpp"

namespace sooner {
namespace {

namespace fs = std::filesystem;

/// Whether the entry's tests could run at any time, in any number of processes, with the same verdict.
bool is_unconstrained(const Entry& entry) {
  return entry.error.empty() && !entry.is_disabled && entry.required_files.empty() && !entry.is_serial &&
         entry.processor_count == 1 && entry.start_priority == 0;
}

/// Whether a sooner binary could serve its tests one by one in place of the entry.
bool can_be_served(const Entry& entry) {
  return is_unconstrained(entry) && entry.locks.empty() && !entry.command.arguments.empty() &&
         entry.verdict_rules.uses_only_exit_code() && !entry.timeout.after_match;
}

enum class BinaryKind { other, full, lite };

/// The arguments before a lite binary may be an emulator, which only its listing can prove.
BinaryKind detect_binary_kind(const Command& command, std::map<std::string_view, BinaryKind>& kinds_by_path) {
  const auto [known, is_new] = kinds_by_path.try_emplace(command.arguments.back());
  if (is_new) {
    const std::string path = fs::path(command.working_directory) / command.arguments.back();
    std::error_code ignored;
    if (!fs::is_regular_file(path, ignored)) return BinaryKind::other;
    if (is_lite_binary(path)) known->second = BinaryKind::lite;
    if (is_sooner_binary(path)) known->second = BinaryKind::full;
  }
  if (command.arguments.size() == 1) return known->second;
  return known->second == BinaryKind::lite && can_list_lite_tests(command) ? BinaryKind::lite
                                                                           : BinaryKind::other;
}

TestOrigin make_origin(const EntryProgram& program, const PathArgument& argument, std::size_t index) {
  TestOrigin origin{.program = &program,
                    .name = program.name,
                    .rerun_arguments = argument.rerun_arguments,
                    .rank = argument.rank,
                    .rank_in_path = index};
  if (program.definition->command.arguments.empty()) return origin;
  origin.path = program.definition->command.arguments.front();
  origin.version = get_file_version(origin.path);
  return origin;
}

}  // namespace

std::vector<NameClaim> ProjectSource::claim_path(const PathArgument& argument) {
  const std::optional<BuildSystem> system = detect_build_system(argument.path);
  if (!system) {
    if (const std::optional<std::string> message = describe_unconfigured_directory(argument.path))
      throw UsageError(*message);
    return {};
  }
  const Project& project = projects_.emplace_back(&argument, read_project(argument.path, *system)).project;
  std::vector<NameClaim> claims;
  for (const Entry& entry : project.entries) claims.push_back({entry.name, argument.path});
  return claims;
}

void ProjectSource::make_programs(ClaimedProject& claimed) const {
  const std::vector<Entry>& entries = claimed.project.entries;
  std::vector<EntryProgram>& programs = claimed.programs;
  programs.resize(entries.size());
  const std::string& qualifier = claimed.argument->qualifier;
  for (auto [program, entry] : std::views::zip(programs, entries))
    program.name = concat(qualifier, qualifier.empty() ? "" : ":", escape_to_single_line(entry.name));

  const auto get_infos = [&](const std::vector<std::size_t>& indexes) {
    return indexes | std::views::transform([&](std::size_t index) -> const EntryInfo* {
             return &programs[index].info;
           }) |
           std::ranges::to<std::vector>();
  };
  for (const auto& [program, entry, group] : std::views::zip(programs, entries, group_entries(entries))) {
    program.definition = &entry;
    program.entry = &program.info;
    program.timeout = entry.timeout.duration.value_or(timeout_.value_or(claimed.project.default_timeout));
    program.info = {.name = program.name,
                    .shard_key = programs[group].name,
                    .processor_count = entry.is_serial ? EntryInfo::all_processors : entry.processor_count,
                    .start_priority = entry.start_priority,
                    .dependencies = get_infos(entry.dependencies),
                    .set_ups = get_infos(entry.set_ups),
                    .clean_ups = get_infos(entry.clean_ups),
                    .paired_set_ups = get_infos(entry.paired_set_ups)};
  }
}

void ProjectSource::add_project(ClaimedProject& claimed, TestCatalog& catalog) {
  catalog.notes.append_range(claimed.project.notes);
  make_programs(claimed);
  const std::vector<Entry>& entries = claimed.project.entries;
  const std::vector<bool> is_linked = find_linked_entries(entries);
  std::map<std::string_view, BinaryKind> kinds_by_path;
  std::vector<const Entry*> whole_entries;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const Entry& entry = entries[index];
    const bool may_be_served = !is_linked[index] && can_be_served(entry);
    const BinaryKind kind =
        may_be_served ? detect_binary_kind(entry.command, kinds_by_path) : BinaryKind::other;
    if (kind == BinaryKind::other) {
      whole_entries.push_back(&entry);
      continue;
    }
    TestOrigin origin = make_origin(claimed.programs[index], *claimed.argument, index);
    origin.path = fs::path(entry.command.working_directory) / entry.command.arguments.back();
    origin.version = get_file_version(origin.path);
    sooner_binaries_.add_binary({.origin = std::move(origin),
                                 .command = entry.command,
                                 .tags = entry.labels,
                                 .timeout = entry.timeout.duration,
                                 .is_lite = kind == BinaryKind::lite});
  }

  claimed.listings = list_entry_tests(whole_entries, options_.settings, options_.job_count);
  for (const auto& [entry, listing] : std::views::zip(whole_entries, claimed.listings)) {
    const std::size_t index = entry - entries.data();
    EntryProgram& program = claimed.programs[index];
    program.driver = listing.driver;
    if (listing.tests) {
      program.listed_tests = *listing.tests;
      program.name_prefix = program.name + ':';
      program.info.allows_early_runs = is_unconstrained(*entry) && entry->set_ups.empty() &&
                                       entry->dependencies.empty() && entry->paired_set_ups.empty();
    }
    const TestOrigin& origin = catalog.origins.emplace_back(make_origin(program, *claimed.argument, index));
    build_identity_ += origin.version;
    add_entry_tests(program, origin, catalog);
  }
}

void ProjectSource::list_tests(TestCatalog& catalog) {
  for (ClaimedProject& claimed : projects_) add_project(claimed, catalog);
  sooner_binaries_.list_tests(catalog);
}

std::string ProjectSource::get_build_identity() const {
  if (projects_.empty()) return {};
  return fmt::format("{:x}{}", std::hash<std::string>()(build_identity_),
                     sooner_binaries_.get_build_identity());
}

}  // namespace sooner
