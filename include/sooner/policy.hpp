// The interface for writing a policy, which decides which test runs next.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sooner {

/// The zero-based index of a test among the selected tests, in declared order.
using TestId = std::uint32_t;
using Duration = std::chrono::nanoseconds;

enum class Verdict : std::uint8_t { passed, failed, error, skipped, not_run };

/// Identifies one (id, value) item of a signature. Equal items have equal ids.
using ItemId = std::uint32_t;

/// Stores the signature of every test, indexed by TestId.
class Signatures {
 public:
  /// Appends `items` as the signature of the next test. Their order and any duplicates are ignored.
  void add(std::span<const ItemId> items);
  /// Marks `item` as a parameter with the non-empty `label`, such as "volts=5". Tests whose signatures differ
  /// only in parameters are the rows of a matrix.
  void add_parameter(ItemId item, std::string_view label);

  [[nodiscard]] std::size_t size() const { return ends_.size(); }
  /// Returns the items of the signature of `test`, in ascending order.
  [[nodiscard]] std::span<const ItemId> of(TestId test) const;
  /// Returns the Jaccard index |A ∩ B| / |A ∪ B| of the signatures of `a` and `b`, from 0 to 1.
  [[nodiscard]] double similarity(TestId a, TestId b) const;
  [[nodiscard]] bool is_parameter(ItemId item) const {
    return item < labels_.size() && labels_[item].size > 0;
  }
  /// Returns the label of `item`, or an empty string if it is not a parameter.
  [[nodiscard]] std::string_view get_parameter_label(ItemId item) const;

 private:
  /// A substring of `label_text_`.
  struct Label {
    std::size_t offset = 0;
    std::size_t size = 0;
  };

  std::vector<ItemId> items_;
  std::vector<std::size_t> ends_;
  /// Indexed by item.
  std::vector<Label> labels_;
  std::string label_text_;
};

/// The stored history of one test. Run numbers increase, and 0 means no run.
struct Past {
  /// One bit for each run in which the test passed or failed, set for a failure. Bit 0 is the latest.
  std::uint64_t failures = 0;
  /// The moving average of the test's duration: the mean of the latest duration and the previous average.
  float seconds = 0;
  std::uint32_t last_run = 0;
  /// The run numbers of the test's last two failures, latest first.
  std::array<std::uint32_t, 2> failed_in{};
  /// The number of times that the test has run, saturating at 64.
  std::uint8_t runs = 0;
  Verdict last_verdict = Verdict::not_run;
  /// One bit for each run of the test, set if the test passed only on a retry. Bit 0 is the latest.
  std::uint64_t flaky_runs = 0;

  [[nodiscard]] bool is_new() const { return runs == 0; }
  [[nodiscard]] bool failed_last() const { return last_verdict == Verdict::failed; }
  /// Records `verdict` and `duration` as the result of run number `run`. A skipped result is ignored.
  void add(std::uint32_t run, Verdict verdict, Duration duration, bool is_flaky = false) {
    constexpr int max_run_count = 64;
    if (verdict == Verdict::skipped || verdict == Verdict::not_run) return;
    const float latest_seconds = std::chrono::duration<float>(duration).count();
    seconds = is_new() ? latest_seconds : (seconds + latest_seconds) / 2;
    last_run = run;
    last_verdict = verdict;
    if (runs < max_run_count) ++runs;
    flaky_runs = flaky_runs << 1 | (is_flaky ? 1 : 0);
    if (verdict == Verdict::error) return;
    failures = failures << 1 | (verdict == Verdict::failed ? 1 : 0);
    if (verdict == Verdict::failed) failed_in = {run, failed_in[0]};
  }
};

/// The data that is available about a test before it runs.
struct Candidate {
  std::string_view name;
  int priority = 0;
  /// The sum of the --boost points whose patterns match the test.
  int boost = 0;
  /// Tests with the same nonzero value share a one-time set-up or teardown.
  std::uint32_t shared_set_up = 0;
  /// The zero-based index of the first command-line pattern that selects the test.
  std::uint32_t pattern = 0;
  Past past = {};
  /// The reason why --changed-first or --since prioritizes the test, or empty if neither does.
  std::string_view change = {};
};

/// The input of a policy. The Suite outlives the policy.
struct Suite {
  std::vector<Candidate> tests;
  /// The last duration of each shared set-up, indexed by Candidate::shared_set_up. Empty without a history.
  std::vector<Duration> set_up_durations;
  /// Returns the signatures of `tests`, which are computed on the first call.
  std::function<const Signatures&()> signatures;
  /// The value of each of the policy's knobs, by name.
  std::map<std::string, double, std::less<>> knobs;
  std::uint64_t seed = 0;
  std::size_t workers = 1;
  /// False if no test has two or more parameters, so that a policy need not compute signatures to find
  /// matrices.
  bool may_have_matrices = true;
};

/// A test that executes changed code.
struct ChangeImpact {
  TestId test;
  /// How specific the change is to `test`, in (0, 1]. A higher value is more specific.
  double weight;
  /// The text to show beside the test's result. It outlives the policy.
  std::string_view reason;
};

class Policy {
 public:
  virtual ~Policy() = default;

  /// Returns the test that `worker` should run. It is called only while tests remain, and must return each
  /// test exactly once.
  virtual TestId next(std::size_t worker) = 0;
  /// Receives the verdict and the duration of `test`. It is called once for each test that finishes.
  virtual void observe(TestId /*test*/, Verdict /*verdict*/, Duration /*duration*/) {}

  /// Receives the duration of a one-time set-up that ran for `test`. It is called before `observe`.
  virtual void observe_set_up(TestId /*test*/, Duration /*duration*/) {}

  /// Returns a short reason for the position of `test` in the order, which is printed beside its result. An
  /// empty string prints nothing.
  [[nodiscard]] virtual std::string reason(TestId /*test*/) const { return {}; }
  /// Returns the full explanation of the position of `test`, for --explain.
  [[nodiscard]] virtual std::string explain(TestId test) const { return reason(test); }

  /// Requeues `test`, which `next` returned but which has not started. If the result is false, the runner
  /// queues the test outside the policy.
  virtual bool take_back(TestId /*test*/) { return false; }
  /// Returns whether the runner may request many very short tests before their verdicts are known.
  [[nodiscard]] virtual bool allows_batches() const { return false; }

  /// Receives the tests that execute changed code. It is called at most once, before or during the run, so
  /// `impacts` may include tests that have started. The span is valid only during the call.
  virtual void observe_changes(std::span<const ChangeImpact> /*impacts*/) {}
};

/// A numeric parameter of a policy, which --tune can set.
struct Knob {
  std::string name;
  double value = 0;
  std::string meaning;
  /// The minimum and the maximum of `value`, inclusive.
  double least = 0;
  double most = 1e9;
  /// Whether `value` must be an integer.
  bool whole = false;
};

/// The name, the factory and the parameters of a policy.
struct PolicyKind {
  std::string name;
  std::string summary;
  std::function<std::unique_ptr<Policy>(const Suite&)> make;
  std::vector<Knob> knobs = {};
  /// Whether the order depends on Suite::seed. If so, the run prints its seed.
  bool seeded = false;
};

/// Makes `kind` available to --policy. Call it before `run`. It returns true, so that the call can initialize
/// a global variable.
bool add_policy(PolicyKind kind);

}  // namespace sooner
