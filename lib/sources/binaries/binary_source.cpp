#include "lib/sources/binaries/binary_source.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <xxhash.h>

#include <filesystem>
#include <ranges>

#include "lib/process/child_mode.hpp"
#include "lib/process/subprocess.hpp"
#include "lib/sources/lite/lite_server.hpp"
#include "lib/symbols/elf_file.hpp"

namespace sooner {
namespace {

namespace fs = std::filesystem;

bool has_section(const std::string& path, const char* name) {
  try {
    return ElfFile(path).find_section_by_name(name) != nullptr;
  } catch (const std::runtime_error&) {
    return false;
  }
}

/// Under these environment variables, a GoogleTest binary lists only some of its tests.
bool has_googletest_filter() {
  constexpr std::array names{"GTEST_FILTER", "GTEST_FLAGFILE", "GTEST_TOTAL_SHARDS", "TESTBRIDGE_TEST_ONLY"};
  return std::ranges::any_of(names, [](const char* name) { return !get_environment_variable(name).empty(); });
}

}  // namespace

bool is_sooner_binary(const std::string& path) { return has_section(path, SOONER_PROTOCOL_SECTION); }

std::vector<NameClaim> BinarySource::claim_path(const PathArgument& argument) {
  if (options_.launcher.empty() && access(argument.path.c_str(), X_OK) != 0) return {};
  if (!is_sooner_binary(argument.path) && !is_lite_binary(argument.path)) {
    if (has_section(argument.path, "sooner_text")) {
      notes_.push_back(
          fmt::format("{} was linked with another version of sooner, so it runs as one test. Link it again "
                      "to get its tests.",
                      argument.path));
    }
    return {};
  }
  arguments_.push_back(&argument);
  return {{argument.get_name(), argument.path}};
}

void BinarySource::set_up_program(Binary& binary) const {
  ServedProgram& program = binary.program;
  program.name = binary.request.origin.name;
  program.timeout = binary.request.timeout;
  binary.request.origin.program = &program;
  if (binary.request.is_lite) {
    program.run_server = std::bind_front(run_lite_server, std::cref(binary.request.command));
    return;
  }
  program.run_server = [&command = binary.request.command](MessageSocket socket) {
    export_child_request({ChildMode::test_server, {socket.get_descriptor(), -1, -1, -1}});
    exec_command(command);
  };
  if (options_.impact_directory.empty()) return;
  program.is_for_order_only = options_.is_for_order_only;
  program.impact_history = fmt::format("{}/{:016x}.db", options_.impact_directory,
                                       XXH3_64bits(program.name.data(), program.name.size()));
}

void BinarySource::list_tests(TestCatalog& catalog) {
  catalog.notes.append_range(notes_);
  for (const PathArgument* const argument : arguments_) {
    Command command{options_.launcher};
    command.arguments.push_back(argument->get_command());
    add_binary({.origin = {.name = argument->get_name(),
                           .path = fs::canonical(argument->path),
                           .rerun_arguments = argument->rerun_arguments,
                           .rank = argument->rank},
                .command = std::move(command),
                .is_lite = !is_sooner_binary(argument->path)});
  }
  std::vector<const ServedProgram*> programs;
  for (Binary& binary : binaries_) {
    set_up_program(binary);
    programs.push_back(&binary.program);
  }
  auto replies = request_listings(
      programs,
      {.may_record = options_.may_record, .settings = options_.settings, .overrides = options_.overrides},
      options_.job_count);
  for (auto [binary, reply] : std::views::zip(binaries_, replies)) {
    if (!reply) {
      add_placeholder(binary, std::move(reply.error()), catalog);
      continue;
    }
    binary.reply = std::move(*reply);
    if (std::optional<Listing> listing = decode<Listing>(binary.reply.listing)) {
      binary.listing = std::move(*listing);
      add_tests(binary, catalog);
    } else {
      add_placeholder(binary, "The program sent an invalid list of its tests.", catalog);
    }
  }
}

void BinarySource::add_tests(Binary& binary, TestCatalog& catalog) {
  ServedProgram& program = binary.program;
  program.name_prefix = program.name + ':';
  program.tree_hash = binary.reply.handshake.tree_hash;
  program.is_serial_by_default = binary.listing.is_serial_by_default;
  program.analyzes_changes = !program.impact_history.empty();
  program.change_reasons = std::move(binary.listing.change_reasons);
  TestOrigin& origin = catalog.origins.emplace_back(binary.request.origin);
  origin.has_complete_listing = !has_googletest_filter();
  for (TestMetadata& metadata : binary.listing.metadata) metadata.tags.append_range(binary.request.tags);
  add_listed_tests(binary.listing, origin, catalog);
  binary.listing.entries = std::vector<Listing::Entry>();

  build_identity_ += binary.reply.handshake.build_identity;
  for (const std::string& message : binary.listing.startup_failures)
    startup_failures_.push_back({"outside any test, in " + program.name, message});
}

void BinarySource::add_placeholder(Binary& binary, std::string error, TestCatalog& catalog) {
  const std::string& name = binary.program.name;
  const TestDeclaration& declaration =
      catalog.declarations.emplace_back(TestDeclaration{.name = name, .suite_name_size = name.rfind('/')});
  TestMetadata& metadata = catalog.metadata.emplace_back();
  metadata.error = std::move(error);
  metadata.is_incomplete = true;
  // The path differs from the real one, so results from before the binary broke are not trusted afterwards.
  TestOrigin& origin = catalog.origins.emplace_back(binary.request.origin);
  origin.path = "broken";
  catalog.add_rows(
      {.declaration = &declaration, .metadata = &metadata, .origin = &origin, .is_placeholder = true});
  build_identity_ += get_file_version(binary.request.origin.path);
}

}  // namespace sooner
