// Catch2 2 and 3, which differ only in how they list their tests.
#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <sys/wait.h>

#include <ranges>
#include <set>

#include "lib/sources/frameworks/drivers.hpp"
#include "lib/sources/frameworks/xml_parser.hpp"

namespace sooner {
namespace {

using Strings = std::vector<std::string>;

struct Arguments {
  /// Those that select tests.
  Strings filters;
  /// Those that set the order.
  Strings order;
  /// Those that affect how a test runs.
  Strings settings;
};

/// Returns nothing for any argument that is unknown, or that would conflict with sooner's.
std::optional<Arguments> classify_arguments(std::span<const std::string> arguments) {
  const std::set<std::string_view> switches{"-a",
                                            "--abort",
                                            "-e",
                                            "--nothrow",
                                            "-i",
                                            "--invisibles",
                                            "--skip-benchmarks",
                                            "--allow-running-no-tests"};
  const std::set<std::string_view> options{"-w", "--warn", "-x", "--abortx", "--rng-seed"};
  const std::set<std::string_view> console_options{"-d", "--durations", "--use-colour", "--colour-mode"};
  Arguments result;
  while (!arguments.empty()) {
    const std::string& argument = arguments.front();
    const std::string name = argument.substr(0, argument.find('='));
    const bool takes_value = options.contains(name) || console_options.contains(name) || name == "--order";
    const auto parts = arguments.first(takes_value && name == argument && arguments.size() > 1 ? 2 : 1);
    arguments = arguments.subspan(parts.size());
    if (!argument.starts_with('-')) {
      result.filters.push_back(argument);
    } else if (name == "--order") {
      result.order.append_range(parts);
    } else if (switches.contains(argument) || options.contains(name)) {
      result.settings.append_range(parts);
    } else if (!console_options.contains(name) && argument != "-s" && argument != "--success") {
      return std::nullopt;
    }
  }
  return result;
}

/// Catch2 compares names without their case.
std::string get_folded_name(const ListedTest& test) { return absl::AsciiStrToLower(test.id); }

/// Returns whether a filter can have the meaning of a tag or a glob. An escaped character has none.
bool may_select_several(std::string_view filter) {
  for (std::size_t index = 0; index < filter.size(); ++index) {
    if (std::string_view("[*~,").contains(filter[index])) return true;
    if (filter[index] == '\\') ++index;
  }
  return filter.starts_with("exclude:");
}

class Catch2Driver : public Driver {
 public:
  [[nodiscard]] std::string_view get_name() const final { return "Catch2"; }

  [[nodiscard]] bool supports(const CallContext& context) const final {
    const std::optional<Arguments> arguments = classify_arguments(context.arguments);
    return arguments && std::ranges::all_of(arguments->filters, may_select_several);
  }

  [[nodiscard]] FrameworkCall make_whole_call(const CallContext& context) const final {
    const Arguments arguments = classify_arguments(context.arguments).value();
    FrameworkCall call = make_call(context, arguments);
    call.arguments.append_range(arguments.order);
    call.arguments.append_range(arguments.filters);
    return call;
  }

  [[nodiscard]] std::optional<FrameworkCall> make_subset_call(
      const CallContext& context, std::span<const ListedTest> tests,
      std::span<const std::size_t> indexes) const final {
    if (!are_keys_exclusive(tests, indexes, get_folded_name)) return std::nullopt;
    std::string lines;
    for (const std::size_t index : indexes) {
      const std::string& name = tests[index].id;
      if (name.starts_with('*') || name.ends_with('*') || name.starts_with("exclude:") || name.contains('\n'))
        return std::nullopt;
      lines += '"';
      for (const char character : name) {
        if (std::string_view(",[]\\\"~").contains(character)) lines += '\\';
        lines += character;
      }
      lines += "\"\n";
    }
    FrameworkCall call = make_call(context, classify_arguments(context.arguments).value());
    call.input_files = {{context.directory + "/names", lines}};
    call.arguments.append_range(Strings{"--order", "decl", "--input-file", call.input_files.front().first});
    return call;
  }

  [[nodiscard]] std::unique_ptr<ReportParser> make_parser(std::span<const ListedTest> tests,
                                                          std::span<const std::size_t> indexes) const final {
    return std::make_unique<XmlParser>(tests, indexes);
  }

 protected:
  /// Returns `flags`, followed by the entry's filters.
  static Strings make_list_arguments(const CallContext& context, Strings flags) {
    flags.append_range(Strings{"--order", "decl"});
    flags.append_range(classify_arguments(context.arguments).value().filters);
    return flags;
  }

 private:
  static FrameworkCall make_call(const CallContext& context, const Arguments& arguments) {
    FrameworkCall call{.arguments = arguments.settings, .report_path = context.directory + "/report.xml"};
    call.arguments.append_range(
        Strings{"--reporter", "xml", "--out", call.report_path, "--durations", "yes"});
    return call;
  }
};

class Version2Driver final : public Catch2Driver {
 public:
  [[nodiscard]] bool recognizes(const ElfFile& binary) const override {
    return contains_text(binary, "_ZN5Catch7AutoRegC1EPNS_12ITestInvoker") ||
           (contains_text(binary, "--list-test-names-only") && contains_text(binary, "--wait-for-keypress"));
  }

  [[nodiscard]] FrameworkCall make_list_call(const CallContext& context) const override {
    return {make_list_arguments(context, {"--list-test-names-only", "--verbosity", "high"})};
  }

  /// Each line is NAME, a tab, '@' and FILE:LINE. The exit code is their number, or 255 for more.
  [[nodiscard]] std::optional<std::vector<ListedTest>> parse_listing(const CallContext& /*context*/,
                                                                     std::string_view listing,
                                                                     int wait_status) const override {
    std::vector<ListedTest> tests;
    for (const auto line_range : listing | std::views::split('\n')) {
      const std::string_view line(line_range);
      const std::size_t separator = line.rfind("\t@");
      if (separator == line.npos) continue;
      const bool is_quoted = line.starts_with("\"#");
      const std::string name(is_quoted ? line.substr(1, separator - 2) : line.substr(0, separator));
      const SourceLocation location = parse_location(line.substr(separator + 2));
      tests.push_back({.name = name, .id = name, .file = std::string(location.file), .line = location.line});
    }
    const std::size_t exit_code = WEXITSTATUS(wait_status);
    if (!WIFEXITED(wait_status) ||
        (exit_code != tests.size() % 256 && exit_code != std::min(tests.size(), 255UZ)))
      return std::nullopt;
    return tests;
  }
};

class Version3Driver final : public Catch2Driver {
 public:
  [[nodiscard]] bool recognizes(const ElfFile& binary) const override {
    return contains_text(binary, "_ZN5Catch7AutoRegC1ENS_6Detail10unique_ptr") ||
           contains_text(binary, "Catch2TestRun");
  }

  [[nodiscard]] FrameworkCall make_list_call(const CallContext& context) const override {
    const std::string path = context.directory + "/listing.xml";
    return {.arguments = make_list_arguments(context, {"--list-tests", "--reporter", "xml", "--out", path}),
            .report_path = path};
  }

  [[nodiscard]] std::optional<std::vector<ListedTest>> parse_listing(const CallContext& /*context*/,
                                                                     std::string_view listing,
                                                                     int wait_status) const override {
    pugi::xml_document document;
    if (wait_status != 0 || !document.load_buffer(listing.data(), listing.size())) return std::nullopt;
    std::vector<ListedTest> tests;
    for (const pugi::xml_node node : document.child("MatchingTests").children("TestCase")) {
      const std::string name = get_trimmed_text(node.child("Name"));
      const pugi::xml_node source = node.child("SourceInfo");
      tests.push_back(
          {.name = name,
           .id = name,
           .file = source.child_value("File"),
           .line = source.child("Line").text().as_int(),
           .tags = absl::StrSplit(node.child_value("Tags"), absl::ByAnyChar("[]"), absl::SkipEmpty())});
    }
    return tests;
  }
};

}  // namespace

const Driver& get_catch2_v2_driver() {
  static const Version2Driver driver;
  return driver;
}

const Driver& get_catch2_v3_driver() {
  static const Version3Driver driver;
  return driver;
}

}  // namespace sooner
