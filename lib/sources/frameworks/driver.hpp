// Lists and runs the tests of another framework's binary, through that framework's own flags and reports.
// A driver starts no process: it builds arguments and parses text.
#pragma once

#include <memory>
#include <span>

#include "lib/runtime/verdict.hpp"
#include "lib/symbols/elf_file.hpp"

namespace sooner {

struct ListedTest {
  /// "Suite.name", or the name alone if the test has no suite. Two tests may have the same name.
  std::string name;
  /// The offset in `name` of the separator after the suite, or npos.
  std::size_t suite_name_size = std::string::npos;
  /// What the framework's flags and reports call the test. Only the driver interprets it.
  std::string id = {};
  /// Empty if the listing does not have it.
  std::string file = {};
  int line = 0;
  std::vector<std::string> tags = {};
  // For an instance of a parameterized or typed test: the names that all instances share, and its values.
  std::string family_suite_name = {};
  std::string family_name = {};
  std::vector<Parameter> parameters = {};
  /// The entry lists the test, but does not run it.
  bool is_disabled = false;
  /// The test passes with up to this many failed checks, although the report shows them.
  std::size_t expected_failure_count = 0;
};

/// An event of a framework's report.
struct FrameworkEvent {
  enum class Kind : std::uint8_t {
    run_started,
    test_started,
    test_ended,
    /// The framework has run all the tests that it was going to.
    run_ended,
  };
  static constexpr std::size_t unlisted = SIZE_MAX;

  Kind kind;
  /// An index into the listed tests, or `unlisted`.
  std::size_t test_index = unlisted;
  /// What the report calls the test.
  std::string name = {};

  // The remaining members are for test_ended.
  Verdict verdict = Verdict::passed;
  std::optional<Duration> duration = {};
  /// The failed checks and errors, or the reason for a skip.
  std::vector<Problem> problems = {};
  /// What the test has printed, if the report has that. It is at most 64 KiB.
  std::string output = {};
};

/// Parses the report of one process incrementally, in time and memory that are linear in its size. It accepts
/// any bytes, and a report that ends anywhere.
class ReportParser {
 public:
  virtual ~ReportParser() = default;
  /// Appends to `events` those that `bytes`, the next part of the report, completes.
  virtual void parse(std::string_view bytes, std::vector<FrameworkEvent>& events) = 0;
  /// Returns the problems and the output so far of the test that has started and not ended, as a test_ended
  /// event. Returns nothing if there is no such test. It is called once, after the process has terminated.
  virtual std::optional<FrameworkEvent> take_unfinished_test() = 0;
};

/// How to start a binary. The program and the working directory are those of its entry.
struct FrameworkCall {
  /// These replace the entry's arguments after the program.
  std::vector<std::string> arguments = {};
  /// These are added to the entry's environment variables.
  std::vector<std::string> environment_variables = {};
  /// The files to write before the process starts, as pairs of a path and the content.
  std::vector<std::pair<std::string, std::string>> input_files = {};
  /// The file that receives the listing or the report. If it is empty, that is the process's output.
  std::string report_path = {};
  /// If not empty: a file that exists only while the framework is running tests.
  std::string premature_exit_path = {};
};

/// What a driver knows of an entry.
struct CallContext {
  /// The entry's arguments after the program.
  std::span<const std::string> arguments;
  /// The entry's environment variables, which override those of this process. One without '=' is unset.
  std::span<const std::string> environment_variables;
  /// An empty directory for the files of one call.
  std::string directory = {};
};

class Driver {
 public:
  virtual ~Driver() = default;

  /// Returns a name such as "GoogleTest".
  [[nodiscard]] virtual std::string_view get_name() const = 0;
  /// Returns whether `binary` may have tests of this framework. Only its listing can prove that.
  [[nodiscard]] virtual bool recognizes(const ElfFile& binary) const = 0;
  /// Returns whether the calls below keep the meaning of every argument and environment variable of the
  /// entry, and whether the entry may select several tests. If not, the entry is one test.
  [[nodiscard]] virtual bool supports(const CallContext& context) const = 0;

  [[nodiscard]] virtual FrameworkCall make_list_call(const CallContext& context) const = 0;
  /// Returns the tests that the entry selects, in the order in which it runs them. Returns nothing unless
  /// `listing` and `wait_status` are certainly those of this framework's listing.
  [[nodiscard]] virtual std::optional<std::vector<ListedTest>> parse_listing(const CallContext& context,
                                                                             std::string_view listing,
                                                                             int wait_status) const = 0;

  /// Returns a call that runs the same tests as the entry does, in the same order and with the same exit
  /// code.
  [[nodiscard]] virtual FrameworkCall make_whole_call(const CallContext& context) const = 0;
  /// Returns a call that runs only the `tests` at `indexes`, which ascend, or nothing if the flags cannot
  /// express that. It writes no report that the entry's own arguments ask for.
  [[nodiscard]] virtual std::optional<FrameworkCall> make_subset_call(
      const CallContext& context, std::span<const ListedTest> tests,
      std::span<const std::size_t> indexes) const = 0;
  /// Returns a parser for the report of either call. `indexes` are those of the `tests` that the call runs.
  /// Both spans outlive the parser.
  [[nodiscard]] virtual std::unique_ptr<ReportParser> make_parser(
      std::span<const ListedTest> tests, std::span<const std::size_t> indexes) const = 0;

  /// Returns the name of the test that was running at the end of `output`, which is from a process that was
  /// started with the entry's own arguments. Returns nothing if there is none, or the output cannot tell.
  [[nodiscard]] virtual std::optional<std::string> find_unfinished_test(std::string_view /*output*/) const {
    return std::nullopt;
  }
};

/// Returns the driver that recognizes the file at `path`, or null if none does or several do.
const Driver* find_driver(const std::string& path);

}  // namespace sooner
