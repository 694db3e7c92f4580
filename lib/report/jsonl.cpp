// The jsonl report: one line with a JSON object for each event.
#include <nlohmann/json.hpp>

#include "lib/report/reporters.hpp"

namespace sooner {
namespace {

using Json = nlohmann::ordered_json;

double to_milliseconds(Duration duration) { return static_cast<double>(duration.count()) / 1e6; }

void write_line(OutputStream& out, const Json& line) {
  out.write(line.dump(-1, ' ', false, Json::error_handler_t::replace));
  out.write("\n");
}

void add_unless_empty(Json& line, const char* key, const auto& value) {
  if (!value.empty()) line[key] = value;
}

/// Adds what is known of `test` before it runs, other than its name and its number.
void add_description(Json& line, const TestInfo& test) {
  const TestMetadata& metadata = *test.metadata;
  if (test.declaration->get_suite_name() != test.name) line["fixture"] = test.declaration->get_suite_name();
  add_unless_empty(line, "location", format_location(test.declaration->location));
  add_unless_empty(line, "summary", metadata.summary);
  add_unless_empty(line, "tags", metadata.tags);
  add_unless_empty(line, "bugs", metadata.bugs);
  for (const auto& [id, value] : test.list_parameters()) line["parameters"][id] = value;
  if (metadata.disabled) line["disabled"] = true;
}

class JsonlReport final : public Listener {
 public:
  explicit JsonlReport(OutputStream out) : out_(std::move(out)) {}

  void on(const RunStarted& event) override {
    Json line{{"event", "start"},
              {"tests", event.test_count},
              {"workers", event.worker_count},
              {"policy", event.policy}};
    if (event.seed) line["seed"] = *event.seed;
    if (event.shard)
      line.update(
          {{"shard", event.shard->index}, {"shards", event.shard->count}, {"split", event.shard->split}});
    write_line(out_, line);
  }

  void on(const TestFinished& event) override {
    Json line = Json::object();
    line.get_ref<Json::object_t&>().reserve(12);
    line["event"] = "test";
    line["name"] = event.test->name;
    line["verdict"] = get_verdict_name(event.verdict);
    line["duration_ms"] = to_milliseconds(event.duration);
    line["message"] = event.message;
    line["output"] = event.output;
    line["number"] = event.test->number;
    line["worker"] = event.worker;
    line["started_ms"] = to_milliseconds(event.start_time);
    add_description(line, *event.test);
    if (!event.problems.empty())
      add_unless_empty(line, "failure_location", format_location(event.problems.front().get_location()));
    if (event.is_interrupted) line["interrupted"] = true;
    add_unless_empty(line, "reason", event.reason);
    add_unless_empty(line, "note", event.note);
    add_unless_empty(line, "worker_cost", event.restart_reason);
    for (const Property& property : event.properties) {
      if (property.scope == PropertyScope::test) line["properties"][property.key] = property.value;
    }
    if (event.attempt_count > 1) line["attempts"] = event.attempt_count;
    for (const auto& [number, verdict, message, output] : event.failed_attempts) {
      line["failed_attempts"].push_back({{"number", number},
                                         {"verdict", get_verdict_name(verdict)},
                                         {"message", message},
                                         {"output", output}});
    }
    add_unless_empty(line, "last_output", event.last_output);
    if (event.is_flaky) line["flaky"] = true;
    if (event.is_order_dependent) line["order_dependent"] = true;
    write_line(out_, line);
  }

  void on(const EarlyFailure& event) override {
    write_line(out_, {{"event", "early_failure"},
                      {"name", event.name},
                      {"message", event.message},
                      {"output", event.output}});
  }

  void on(const RunFailed& event) override {
    write_line(out_, {{"event", "run_failure"},
                      {"where", event.where},
                      {"message", event.message},
                      {"output", event.output}});
  }

  void on(const NoteEmitted& event) override {
    write_line(out_, {{"event", "note"}, {"message", event.message}});
  }

  void on(const RunFinished& event) override {
    Json line{{"event", "summary"}};
    for (const Verdict verdict : all_verdicts)
      line[std::string(get_verdict_name(verdict))] = event.get_count(verdict);
    line["flaky"] = event.flaky_count;
    line["run_failures"] = event.run_failure_count;
    line["duration_ms"] = to_milliseconds(event.elapsed);
    if (!event.stopped_by.empty()) line["stopped_by"] = event.stopped_by;
    line["exit_code"] = event.exit_code;
    write_line(out_, line);
  }

  void flush() override { out_.flush(); }

 private:
  OutputStream out_;
};

}  // namespace

void write_test_info(OutputStream& out, const TestInfo& test) {
  const TestMetadata& metadata = *test.metadata;
  Json line{{"event", "test_info"}, {"name", test.name}, {"number", test.number}};
  add_description(line, test);
  add_unless_empty(line, "exclusive", metadata.resources);
  if (metadata.timeout)
    line["timeout_ms"] = std::chrono::ceil<std::chrono::milliseconds>(*metadata.timeout).count();
  if (metadata.priority != 0) line["priority"] = metadata.priority;
  write_line(out, line);
}

std::unique_ptr<Listener> make_jsonl(OutputStream out, const Selection& /*tests*/,
                                     const ReportSettings& /*settings*/) {
  return std::make_unique<JsonlReport>(std::move(out));
}

}  // namespace sooner
