// The protocol of test servers, and the sources of `sooner run`.
#include <unistd.h>

#include <sooner/sooner.hpp>

#include "lib/runner/errors.hpp"
#include "lib/sources/combined_source.hpp"
#include "lib/sources/function_source.hpp"
#include "lib/sources/server/remote_worker.hpp"
#include "selftest/unit/fake_catalog.hpp"

using namespace sooner;
using namespace std::literals;

namespace {

/// Each file with the given extension has one test, which is named "case", or two if its name starts so.
class ExtensionSource final : public FunctionSource {
 public:
  explicit ExtensionSource(std::string extension)
      : FunctionSource("files"), extension_(std::move(extension)) {}

 private:
  std::vector<FunctionTest> find_tests(const std::string& path) override {
    if (!path.ends_with(extension_)) return {};
    if (path.starts_with("two")) return {{.name = "a/case", .path = path}, {.name = "b/case", .path = path}};
    return {{.name = std::filesystem::path(path).stem() / "case", .path = path}};
  }

  std::string extension_;
};

std::vector<std::string> list_combined_tests(const std::vector<std::string>& paths) {
  std::filesystem::current_path(temp_dir());
  for (const std::string& path : paths) std::ofstream{path};
  std::vector<std::unique_ptr<PathSource>> sources;
  sources.push_back(std::make_unique<ExtensionSource>(".a"));
  sources.push_back(std::make_unique<ExtensionSource>(".b"));
  CombinedSource source(std::move(sources), paths);
  TestCatalog catalog;
  source.list_tests(catalog);
  std::vector<std::string> names;
  for (const TestInfo& test : catalog.tests) {
    CHECK_EQ(test.number, names.size());
    names.emplace_back(test.name);
  }
  return names;
}

/// Returns what a RemoteWorker collects from a server that sends `messages`, and then dies.
WorkerResults run_on_dying_server(const std::vector<std::string>& messages) {
  ServedProgram program;
  program.name = "unit";
  program.run_server = [&](MessageSocket socket) {
    for (const std::string& message : messages) socket.send(message);
    raise(SIGKILL);
  };
  FakeCatalog catalog({"A.first", "A.second"});
  catalog.origins.front().program = &program;
  std::uint32_t process_count = 0;
  RemoteWorker worker({}, process_count);
  WorkerResults results;
  worker.start(catalog.selection, {});
  while (worker.is_busy()) worker.collect(get_steady_time(), results);
  return results;
}

}  // namespace

TEST(Protocol, lists_rows_metadata_and_indexes_under_the_prefix_of_the_program) {
  FakeCatalog server({"A.filtered_out"});
  TestMetadata metadata;
  metadata.tags = {"\xff"};
  metadata.axes = {{"n", {"1", "2"}}};
  server.add_test("Rig.rows", metadata);
  server.tests.front().is_filtered_out = true;
  const std::string bytes = encode(make_listing(server));

  const Listing listing = decode_message<Listing>(bytes);
  const ProgramInfo program{"unit", "unit:"};
  const TestOrigin origin{&program};
  TestCatalog catalog;
  add_listed_tests(listing, origin, catalog);
  REQUIRE_EQ(catalog.tests.size(), 2);
  const TestInfo& test = catalog.tests[1];
  CHECK_EQ(test.name, "unit:Rig.rows/n=2");
  CHECK_EQ(test.index_in_program, 2);
  CHECK_EQ(test.get_family().suite_name, "Rig");
  CHECK_EQ(test.shared_fixture->name, "unit:Rig");
  CHECK_EQ(test.metadata->tags, metadata.tags);
}

TEST(Protocol, keeps_two_fixtures_of_one_name_apart) {
  FakeCatalog server({"Database.connects", "Database.queries"});
  const SharedFixture first{"Database"};
  const SharedFixture second{"Database"};
  server.tests[0].shared_fixture = &first;
  server.tests[1].shared_fixture = &second;
  const Listing listing = make_listing(server);
  const ProgramInfo program{"unit", "unit:"};
  const TestOrigin origin{&program};
  TestCatalog catalog;
  add_listed_tests(listing, origin, catalog);
  CHECK_NE(catalog.tests.at(0).shared_fixture, catalog.tests.at(1).shared_fixture);
}

TEST(FunctionSources, keep_two_tests_of_one_file_whose_names_end_alike) {
  CHECK_EQ(list_combined_tests({"two.a"}), std::vector<std::string>{"a/case", "b/case"});
}

TEST(DeadServer, keeps_the_failed_checks_that_it_had_sent) {
  const EventRecord check{Phase::body, ProblemFound{ProblemKind::failed_check, "\xff failed", {"a.cpp", 3}}};
  const WorkerResults results = run_on_dying_server(
      {encode(Handshake{}), encode(ServerResponse{{TestEnded{}, EventLogged{encode(check)}}})});
  REQUIRE_EQ(results.attempts.size(), 2);
  CHECK_EQ(results.attempts[0].verdict, Verdict::passed);
  CHECK_EQ(results.attempts[1].verdict, Verdict::failed);
  CHECK(results.attempts[1].message.starts_with("a.cpp:3: \xff failed\nThe program was killed by SIGKILL"));
}

TEST(DeadServer, fails_the_run_if_it_had_finished_its_tests) {
  const WorkerResults results =
      run_on_dying_server({encode(Handshake{}), encode(ServerResponse{{TestEnded{}, TestEnded{}}})});
  CHECK_EQ(results.failures.at(0).where, "in unit");
}

TEST(DeadServer, makes_its_whole_program_an_error_if_its_handshake_is_wrong) {
  for (const std::string& handshake : {"garbage"s, encode(Handshake{.tree_hash = 1})}) {
    const Attempt attempt = run_on_dying_server({handshake}).attempts.at(0);
    CHECK(attempt.verdict == Verdict::error && attempt.failure_scope == FailureScope::program);
  }
}

TEST(CombinedSources, list_tests_in_the_order_of_their_paths_and_each_path_once) {
  CHECK_EQ(list_combined_tests({"x.b", "y.a", "./x.b", "z.b"}),
           std::vector<std::string>{"x/case", "y/case", "z/case"});
}

TEST(CombinedSources, qualify_names_that_two_paths_claim) {
  CHECK_EQ(list_combined_tests({"x.a", "x.b", "y.a"}),
           std::vector<std::string>{"x.a:x/case", "x.b:x/case", "y/case"});
}

TEST(CombinedSources, refuse_a_path_that_none_claims) {
  CHECK_THROWS_WITH(list_combined_tests({"x.c"}), "x.c is neither");
}
