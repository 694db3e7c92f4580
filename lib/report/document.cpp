#include "lib/report/document.hpp"

namespace sooner {
namespace {

void add_to_totals(const CaseReport& test_case, Totals& totals) {
  ++totals.test_count;
  totals.duration += test_case.duration;
  if (test_case.verdict == Verdict::failed) ++totals.failure_count;
  if (test_case.verdict == Verdict::error) ++totals.error_count;
  if (!test_case.is_skipped_or_not_run()) return;
  if (test_case.is_disabled) {
    ++totals.disabled_count;
  } else {
    ++totals.skipped_count;
  }
}

/// Returns each external check of `result` as GoogleTest's reports give it, and then the rest of its message.
std::vector<std::string> list_failures(const TestFinished& result) {
  if (!result.message_without_external_checks) return {result.message};
  std::vector<std::string> failures;
  for (const Problem& problem : result.problems) {
    if (problem.kind != ProblemKind::external_check) continue;
    std::string& failure = failures.emplace_back(format_location(problem.get_location()));
    append_line(failure, problem.message);
  }
  if (!result.message_without_external_checks->empty())
    failures.push_back(*result.message_without_external_checks);
  return failures;
}

class DocumentReport final : public Listener {
 public:
  DocumentReport(OutputStream out, const Selection& tests, DocumentWriter write_document)
      : out_(std::move(out)), tests_(tests), write_document_(write_document), cases_(tests.size()) {
    report_.start_time = std::chrono::system_clock::now();
    for (const TestInfo* test : tests) get_or_add_suite(test->declaration->get_suite_name());
  }

  void on(const TestFinished& result) override {
    const TestDeclaration& declaration = *result.test->declaration;
    CaseReport& test_case = cases_[result.id];
    test_case.name = result.test->name.substr(declaration.suite_name_size + 1);
    // Consumers count a test that did not run as skipped, which would hide the test that hung.
    test_case.verdict = result.is_interrupted ? Verdict::error : result.verdict;
    test_case.is_disabled = result.test->metadata->disabled.has_value();
    test_case.failed_attempts = result.failed_attempts;
    // A resumed run or an older report may have only the worst attempt.
    if (result.is_flaky && test_case.failed_attempts.empty())
      test_case.failed_attempts.push_back({1, Verdict::failed, result.message, result.output});
    const auto worst = std::ranges::find(test_case.failed_attempts, result.message, &FailedAttempt::message);
    if (is_failure_or_error(result.verdict) && worst != test_case.failed_attempts.end())
      test_case.failed_attempts.erase(worst);
    test_case.duration = result.duration;
    test_case.start_time = result.start_time;
    test_case.message =
        test_case.verdict == Verdict::not_run ? "The run ended before this test." : result.message;
    test_case.output = is_failure_or_error(test_case.verdict) ? result.output : result.last_output;
    if (is_failure_or_error(test_case.verdict)) {
      has_failure_or_error_ = true;
      test_case.failures = list_failures(result);
    }
    test_case.location = declaration.location;
    test_case.attributes = result.test->metadata->attributes;
    if (result.is_order_dependent) test_case.properties.emplace_back("order_dependent", "true");
    for (const auto& [scope, key, value] : result.properties) {
      if (scope == PropertyScope::test) test_case.properties.emplace_back(key, value);
      if (scope == PropertyScope::suite)
        get_or_add_suite(declaration.get_suite_name()).totals.properties[key] = value;
      if (scope == PropertyScope::run) report_.totals.properties[key] = value;
    }
  }

  void on(const RunFailed& failure) override {
    add_run_failure(failure.where, Verdict::failed, failure.message).output = failure.output;
  }

  void on(const RunFinished& event) override {
    if (event.is_failed_by_flakiness)
      add_run_failure("the run", Verdict::failed, "A test was flaky, and --fail-on-flaky is set.");
    // Consumers count a test that did not run as skipped, and would show an interrupted run as passed.
    if (event.exit_code != 0 && event.get_count(Verdict::not_run) > 0 && !has_failure_or_error_) {
      add_run_failure("the run", Verdict::error, "The run was stopped by " + event.stopped_by + ".");
    }
    for (TestId test = 0; test < tests_.size(); ++test)
      add_to_suite(tests_[test]->declaration->get_suite_name(), cases_[test]);
    for (const CaseReport& failure : std::span(cases_).subspan(tests_.size()))
      add_to_suite("(outside tests)", failure);
    report_.totals.duration = event.elapsed;
    write_document_(report_, out_);
    out_.publish();
  }

  void flush() override { out_.flush(); }

 private:
  SuiteReport& get_or_add_suite(std::string_view name) {
    const auto [found, is_new] = suite_indexes_.try_emplace(name, report_.suites.size());
    if (is_new) report_.suites.push_back({name, {}, {}});
    return report_.suites[found->second];
  }

  CaseReport& add_run_failure(const std::string& where, Verdict verdict, const std::string& message) {
    CaseReport& test_case = cases_.emplace_back();
    test_case.name = where;
    test_case.verdict = verdict;
    test_case.message = message;
    test_case.failures = {message};
    return test_case;
  }

  void add_to_suite(std::string_view suite_name, const CaseReport& test_case) {
    SuiteReport& suite = get_or_add_suite(suite_name);
    add_to_totals(test_case, suite.totals);
    add_to_totals(test_case, report_.totals);
    suite.cases.emplace_back(test_case);
  }

  OutputStream out_;
  const Selection& tests_;
  DocumentWriter write_document_;
  RunReport report_;
  std::map<std::string_view, std::size_t> suite_indexes_;
  /// The cases of the tests, indexed by TestId, followed by the failures outside tests.
  std::vector<CaseReport> cases_;
  bool has_failure_or_error_ = false;
};

}  // namespace

std::unique_ptr<Listener> make_document_report(OutputStream out, const Selection& tests,
                                               DocumentWriter write_document) {
  return std::make_unique<DocumentReport>(std::move(out), tests, write_document);
}

std::string format_timestamp(const RunReport& report, Duration offset) {
  const std::time_t time = std::chrono::system_clock::to_time_t(report.start_time + offset);
  std::tm fields{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%T", gmtime_r(&time, &fields))};
}

std::string_view get_gtest_result(const CaseReport& test_case) {
  if (test_case.is_disabled) return "suppressed";
  return test_case.is_skipped_or_not_run() ? "skipped" : "completed";
}

}  // namespace sooner
