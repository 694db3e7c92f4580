#include "lib/weave/instrumentation_check.hpp"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "lib/process/proc_files.hpp"
#include "lib/runtime/check_site.hpp"
#include "lib/runtime/text.hpp"
#include "lib/weave/code_index.hpp"
#include "lib/weave/symbolization.hpp"

namespace sooner::weave {
namespace {

constexpr std::string_view compile_advice =
    "Compile it with `pkg-config --cflags sooner-weave`, and without -flto.";

/// A piece of code that weave cannot observe.
struct Finding {
  enum class Kind { hidden_instruction, library_synchronisation, uninstrumented_function };
  Kind kind;
  Function function;
  /// For Kind::hidden_instruction.
  Address instruction = 0;
};

/// Returns whether `function` needs no instrumentation. The test frameworks are not under test, and
/// compiler-generated helpers share no state.
bool is_exempt(Function function) {
  const std::string_view name = function.symbol != nullptr ? function.symbol->name : "";
  const ElfFile::Section* const section = function.image->file.find_section_by_address(function.address);
  return starts_with_any(name, {"_ZN6sooner", "_ZNK6sooner", "_ZN7testing", "_ZNK7testing", "__"}) ||
         contains(name, ".cold") || (section != nullptr && section->name == ".sooner_gate") ||
         is_sooner_code(reinterpret_cast<const void*>(function.image->module.base + function.address));
}

class InstrumentationChecker {
 public:
  /// Returns the findings in the function containing `code`, and in the functions that it calls, directly or
  /// through other uninstrumented functions.
  const std::vector<Finding>& check_function(const void* code) {
    const auto [entry, is_new] = findings_.try_emplace(code);
    const std::optional<Function> caller = is_new ? index_.find_function(code) : std::nullopt;
    if (!caller) return entry->second;
    std::vector<Finding>& findings = entry->second;
    add_hidden_instruction(*caller, findings);
    std::vector<Function> pending = index_.inspect(*caller).callees;
    for (std::set<const FunctionInfo*> seen; !pending.empty();) {
      const Function function = pending.back();
      pending.pop_back();
      if (is_exempt(function)) continue;
      const FunctionInfo& info = index_.inspect(function);
      if (info.is_instrumented || !seen.insert(&info).second) continue;
      if (function.image->is_system_library) {
        if (synchronises(function, max_library_depth))
          findings.push_back({Finding::Kind::library_synchronisation, function});
        continue;
      }
      // A function with no hooks in an instrumented file has the attribute no_sanitize, or needs none.
      if ((info.uses_memory || info.atomic_instruction) && !index_.is_in_instrumented_file(function)) {
        findings.push_back({synchronises(function, max_library_depth)
                                ? Finding::Kind::library_synchronisation
                                : Finding::Kind::uninstrumented_function,
                            function});
        continue;
      }
      add_hidden_instruction(function, findings);
      pending.append_range(info.callees);
    }
    return findings;
  }

 private:
  /// Deeper calls mostly lead to a library's logging and error handling.
  static constexpr int max_library_depth = 3;

  /// Returns whether `function` has an atomic instruction, or calls one that does within `depth` calls.
  bool synchronises(Function function, int depth) {
    const FunctionInfo& info = index_.inspect(function);
    if (info.is_instrumented) return false;
    if (info.atomic_instruction) return true;
    return depth > 0 && std::ranges::any_of(info.callees, [&](Function callee) {
             return !is_exempt(callee) && synchronises(callee, depth - 1);
           });
  }

  void add_hidden_instruction(Function function, std::vector<Finding>& findings) {
    const FunctionInfo& info = index_.inspect(function);
    std::optional<Address> instruction = info.atomic_instruction;
    for (const Address write : info.unhooked_writes) {
      if (!instruction && is_assembly_or_atomic(*function.image, write)) instruction = write;
    }
    if (instruction) findings.push_back({Finding::Kind::hidden_instruction, function, *instruction});
  }

  /// Returns whether the source line of the instruction at `address` is inline assembly or an atomic store.
  /// Compilers leave many ordinary writes without a hook, and the machine code does not tell them apart.
  bool is_assembly_or_atomic(Image& image, Address address) {
    DebugInfo* const debug_info = image.get_debug_info();
    const std::string location = debug_info != nullptr ? debug_info->find_location(address) : "";
    const auto [path, line_number] = parse_location(location);
    const auto [lines, is_new] = source_lines_.try_emplace(std::string(path));
    if (is_new) lines->second = absl::StrSplit(read_proc_file(std::string(path)), '\n');
    if (line_number < 1 || std::cmp_greater(line_number, lines->second.size())) return false;
    const std::string line = ' ' + lines->second[line_number - 1];
    const std::string_view code = std::string_view(line).substr(0, line.find("//"));
    return std::ranges::any_of(std::array{"__asm", " asm(", " asm (", "\tasm(", "\tasm (", "asm volatile",
                                          "asm __volatile", "\"movl", "\"movq", "\"mov ", "__atomic_store"},
                               [&](std::string_view word) { return code.contains(word); });
  }

  CodeIndex& index_ = CodeIndex::get();
  absl::flat_hash_map<const void*, std::vector<Finding>> findings_;
  absl::flat_hash_map<std::string, std::vector<std::string>> source_lines_;
};

/// Returns the message for `finding`, or nullopt if a prefix in `trusted` exempts it.
std::optional<std::string> format_finding(const Finding& finding,
                                          std::initializer_list<const char*> trusted) {
  const Module& module = finding.function.image->module;
  const auto is_trusted = [&](std::string_view name) {
    return std::ranges::any_of(trusted, [&](const char* prefix) { return name.starts_with(prefix); });
  };
  const auto format_option = [](std::string_view name) {
    return fmt::format("pass the option {{.trusted = {{\"{}\"}}}}.", name);
  };
  const std::string name = simplify_symbol_name(
      std::string(finding.function.symbol != nullptr ? finding.function.symbol->name : ""));
  if (is_trusted(name) || is_trusted(module.name)) return std::nullopt;
  if (finding.kind == Finding::Kind::hidden_instruction) {
    const std::vector<SourceFrame>& frames =
        symbolize_return_address(reinterpret_cast<const char*>(module.base + finding.instruction) + 1);
    if (std::ranges::any_of(frames, is_trusted, &SourceFrame::function)) return std::nullopt;
    const SourceFrame frame = frames.empty() ? SourceFrame{name, ""} : frames.front();
    return fmt::format(
        "{}{} has inline assembly, or an atomic operation that is not instrumented, so weave cannot see how "
        "it orders threads. Use std::atomic or the __atomic builtins there, without no_sanitize. If it is "
        "not under test and orders nothing, {}",
        frame.line != 0 ? fmt::format("{}:{}: ", frame.file, frame.line) : "", frame.function,
        format_option(frame.function));
  }
  if (finding.function.image->is_system_library)
    return fmt::format(
        "The scenario calls {} in {}, which is not instrumented and has atomic instructions, so weave cannot "
        "see how it orders threads. Build that library from its source. {} If it is not under test and "
        "orders nothing, {}",
        name, module.name, compile_advice, format_option(module.name.substr(0, module.name.find('.'))));
  return fmt::format(
      "The scenario calls {}, which is not instrumented, so weave cannot detect its races. {} If it is "
      "inline, link the instrumented objects first. If it is not under test, {}",
      name, compile_advice, format_option(name));
}

}  // namespace

std::expected<void, std::string> check_instrumentation(const absl::flat_hash_set<const void*>& functions,
                                                       std::initializer_list<const char*> trusted,
                                                       CheckedCode checked_code) try {
  const bool checks_all = checked_code == CheckedCode::all;
  if (checks_all && functions.empty())
    return std::unexpected(fmt::format(
        "The scenario is not instrumented, so weave cannot observe its steps. {}", compile_advice));
  if (checks_all && CodeIndex::get().is_stripped())
    return std::unexpected("The binary is stripped, so weave cannot check that its code is instrumented.");
  static InstrumentationChecker& checker = *new InstrumentationChecker;
  std::set<std::string> messages;
  for (const void* code : functions) {
    for (const Finding& finding : checker.check_function(code)) {
      if (!checks_all && finding.kind == Finding::Kind::uninstrumented_function) continue;
      if (std::optional<std::string> message = format_finding(finding, trusted))
        messages.insert(std::move(*message));
    }
  }
  if (messages.empty()) return {};
  return std::unexpected(
      *messages.begin() +
      (messages.size() > 1 ? fmt::format(" There are {} such functions.", messages.size()) : ""));
} catch (const std::runtime_error& error) {
  return std::unexpected(fmt::format("weave cannot check that the code is instrumented: {}.", error.what()));
}

}  // namespace sooner::weave
