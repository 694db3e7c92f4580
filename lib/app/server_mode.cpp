#include "lib/app/server_mode.hpp"

#include <unistd.h>

#include "lib/app/change_order.hpp"
#include "lib/app/impact_selection.hpp"
#include "lib/sources/server/test_server.hpp"
#include "lib/worker/worker_main.hpp"

namespace sooner {
namespace {

using namespace std::chrono_literals;

void send_listing(const TestServer& server, LoadedSource& binary, Listing listing,
                  std::vector<std::string> change_reasons) {
  listing.change_reasons = std::move(change_reasons);
  for (RunFailed& failure : binary.source->take_startup_failures())
    listing.startup_failures.push_back(std::move(failure.message));
  server.send_listing(listing);
}

void serve_tests(TestServer& server, LoadedSource& binary, impact::TraceCollector* collector,
                 RunHistory& history) {
  if (collector == nullptr) {
    server.serve(*binary.source, binary.catalog, {}, {});
    return;
  }
  Duration last_save = get_steady_time();
  const auto save_records = [&] {
    history.run_store_transaction(true, [&](KeyValueStore& store) { collector->save(store); });
    last_save = get_steady_time();
  };
  server.serve(
      *binary.source, binary.catalog, {.tracer = collector},
      {.on_verdict = [&](const TestInfo& test, Verdict verdict) { collector->record_verdict(test, verdict); },
       .on_poll =
           [&] {
             if (get_steady_time() - last_save >= 1s) save_records();
           }});
  save_records();
}

/// For --changed-first: lists the tests with the changes that they execute, or runs and records them.
void serve_with_change_order(TestServer& server, LoadedSource& binary, RunHistory& history,
                             const Selection& tests, Listing listing) {
  const ChangeOrder::Result order = ChangeOrder::create_and_wait(history, binary, tests);
  const auto save_records = [&] {
    if (!order || !server.get_config().may_record) return;
    history.run_store_transaction(true, [&](KeyValueStore& store) { (*order)->get_tracker().save(store); });
  };
  if (server.get_config().requests_listing) {
    // The servers that run the tests then find the analysis in the history.
    save_records();
    std::vector<std::string> reasons(tests.size(), order ? "" : "always runs: " + order.error());
    if (order) {
      for (const ChangeImpact& impact : (*order)->get_impacts()) reasons[impact.test] = impact.reason;
    }
    send_listing(server, binary, std::move(listing), std::move(reasons));
  } else if (order) {
    impact::ChangeTracker& tracker = (*order)->get_tracker();
    const auto on_verdict = [&](const TestInfo& test, Verdict verdict) {
      if (verdict != Verdict::not_run) tracker.add_finished_test(test);
    };
    server.serve(*binary.source, binary.catalog, {.recorder = &tracker.get_recorder()},
                 {.on_verdict = on_verdict});
    save_records();
  } else {
    serve_tests(server, binary, nullptr, history);
  }
}

}  // namespace

void run_server_mode(LoadedSource& binary, int socket) {
  TestServer server(MessageSocket(UniqueFd(socket)),
                    {hash_test_names(*binary.local_tree), binary.source->get_build_identity()});
  const ServerConfig& config = server.get_config();
  // The runner applies the overrides to the listing itself, where they may differ from row to row.
  Listing listing = config.requests_listing ? make_listing(binary.catalog) : Listing();
  apply_overrides(config.overrides, binary.catalog, config.name_prefix);
  const KnownProblems no_known_problems;
  RunHistory history(config.impact_history, false, binary.catalog, no_known_problems);
  const bool analyzes_changes = !config.impact_history.empty();
  Selection tests = analyzes_changes ? binary.catalog.select_all() : Selection();
  if (analyzes_changes && config.is_for_order_only) {
    serve_with_change_order(server, binary, history, tests, std::move(listing));
    _exit(0);
  }
  ImpactSelection impact({.local_tree = binary.local_tree,
                          .known_problems = no_known_problems,
                          .mode = analyzes_changes ? ImpactMode::changed_first : ImpactMode::none,
                          .may_record = config.may_record},
                         history, tests);
  if (config.requests_listing) {
    send_listing(server, binary, std::move(listing), impact.get_reasons());
  } else {
    serve_tests(server, binary, impact.get_collector(), history);
  }
  // The rest of `main` runs in the workers.
  _exit(0);
}

}  // namespace sooner
