#include "lib/runtime/checks.hpp"

#include <utility>

#include "lib/runtime/check_site.hpp"
#include "lib/runtime/exceptions.hpp"
#include "lib/runtime/platform.hpp"
#include "lib/runtime/scoped_info.hpp"
#include "lib/runtime/test_context.hpp"

namespace sooner {
namespace {

using detail::CheckSite;

/// It is trivially destructible, so a check that passes reaches it without a call.
struct CheckState {
  struct Entry {
    CheckSite site;
    /// An address on the stack of the function that has the check.
    std::uintptr_t frame;
  };
  /// The operand of a check may call a function that has checks. Those past the capacity are not listed.
  std::array<Entry, 8> open_checks;
  std::size_t open_count;
  /// Owned. Null unless a comparison has just failed.
  std::string* operand_lines;
  void (*on_next_check)();
};
constinit thread_local CheckState state{};

/// Returns the first letter of `site` in lower case.
char get_action(CheckSite site) { return static_cast<char>(site[1] | ' '); }
bool is_negated(CheckSite site) { return get_action(site) != site[1]; }

void clear_operand_lines() {
  if (state.operand_lines != nullptr) delete std::exchange(state.operand_lines, nullptr);
}

void close_check(CheckSite site) {
  if (state.on_next_check != nullptr) std::exchange(state.on_next_check, nullptr)();
  for (std::size_t count = state.open_count; count > 0; --count) {
    if (state.open_checks[count - 1].site != site) continue;
    state.open_count = count - 1;
    return;
  }
}

/// Whether the code at `location` is above the running test or in another file.
bool is_in_helper(SourceLocation location) {
  const WorkItem* const item = get_test_context().work_item;
  return item != nullptr &&
         (location.file != item->test_case->location.file || location.line < item->test_case->location.line);
}

void record_failure(ProblemKind kind, const std::string& message, SourceLocation location) {
  record_event(ProblemFound{kind, message + format_open_info(), location});
  if (get_context_settings().records_backtraces && is_in_helper(location)) platform::record_callers(location);
}

}  // namespace

void report_failed_check(CheckSite site, std::string_view details) {
  close_check(site);
  const bool is_fatal = get_action(site) != *SOONER_NONFATAL_;
  if (count_failed_check() || is_fatal) {
    record_failure(ProblemKind::failed_check, concat(get_site_text(site).substr(1), " failed", details),
                   get_site_location(site));
  }
  if (is_fatal) abort_test(get_action(site) == 't');
}

CheckSite get_open_check() {
  return state.open_count > 0 ? state.open_checks[state.open_count - 1].site : nullptr;
}
bool is_open_check_negated() { return state.open_count > 0 && is_negated(get_open_check()); }

void call_on_next_check(void (*callback)()) { state.on_next_check = callback; }

void reset_checks() {
  state.on_next_check = nullptr;
  state.open_count = 0;
  clear_operand_lines();
}

void set_operand_lines(std::string lines) {
  clear_operand_lines();
  state.operand_lines = new std::string(std::move(lines));
}

std::string* get_operand_lines() { return state.operand_lines; }

namespace detail {

const OpenCheck* begin_check(CheckSite site) {
// A check that is no higher on the stack than this one was left by an exception.
#ifdef __GNUC__
  // AddressSanitizer may move a variable off the stack.
  const auto frame = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
#else
  const auto frame = reinterpret_cast<std::uintptr_t>(&site);
#endif
  while (state.open_count > 0 && state.open_checks[state.open_count - 1].frame <= frame) --state.open_count;
  if (state.open_count < state.open_checks.size()) {
    state.open_checks[state.open_count] = {site, frame};
    ++state.open_count;
  }
  return reinterpret_cast<const OpenCheck*>(site);
}

bool should_record_operands(bool result) { return result == is_open_check_negated(); }

void OpenCheck::check(Outcome outcome) const {
  const CheckSite site = get_site();
  if ((outcome == holds) != is_negated(site)) return close_check(site);
  const std::string lines = state.operand_lines != nullptr ? std::move(*state.operand_lines) : "";
  clear_operand_lines();
  report_failed_check(site, lines);
}

void OpenCheck::check_bool(bool is_true) const {
  clear_operand_lines();
  check(static_cast<Outcome>(is_true));
}

LeftOperand<int> decomposer::operator<=>(Decomposer /*decomposer*/, int a) { return {a}; }
LeftOperand<SizeType> decomposer::operator<=>(Decomposer /*decomposer*/, SizeType a) { return {a}; }

// A check that passes should cost no more than its comparison, so `compare` is called only on failure.
#define SOONER_DEFINE_FOR_(name, symbol, A)                                        \
  Outcome operand::operator symbol(LeftOperand<A> a, int b) {                      \
    const bool result = evaluate_comparison<Op::name>(a.value, b);                 \
    if (should_record_operands(result))                                            \
      record_operands(Op::name, make_erased_value(a.value), make_erased_value(b)); \
    return static_cast<Outcome>(result);                                           \
  }                                                                                \
  void OpenCheck::check_##name(A a, int b) const { check(LeftOperand<A>{a} symbol b); }
#define SOONER_DEFINE_(name, symbol) \
  SOONER_DEFINE_FOR_(name, symbol, int) SOONER_DEFINE_FOR_(name, symbol, SizeType)
SOONER_FOR_EACH_OP_(SOONER_DEFINE_)

void begin_exception_check() { take_unwound_info(); }

void handle_unexpected_exception(CheckSite site, const StringRef* expected_text) {
  rethrow_if_abort();
  std::string details = "\n  threw: " + describe_current_exception();
  if (expected_text != nullptr)
    details += concat("\n  expected: a message that contains \"",
                      escape_string_literal(to_view(*expected_text)), '"');
  report_failed_check(site, details + take_unwound_info());
}

void handle_expected_exception() {
  rethrow_if_abort();
  take_unwound_info();
}

void check_exception_message(CheckSite site, StringRef text) {
  rethrow_if_abort();
  const std::optional<std::string> message = get_current_exception_message();
  if (message && message->find(to_view(text)) != std::string::npos) {
    handle_expected_exception();
  } else {
    handle_unexpected_exception(site, &text);
  }
}

void fail_missing_exception(CheckSite site) { report_failed_check(site, "\n  Nothing was thrown."); }

void end_test(CheckSite site, EndReason end_reason, std::initializer_list<ErasedValue> reason_parts) {
  close_check(site);
  const std::string reason = join_values(reason_parts);
  const SourceLocation location = get_site_location(site);
  if (end_reason == EndReason::skip) {
    record_event(TestSkipped{reason.empty() ? format_location(location) : reason});
  } else {
    if (end_reason == EndReason::fail) count_failed_check();
    record_failure(end_reason == EndReason::fail ? ProblemKind::failed_check : ProblemKind::error,
                   reason.empty() ? "no reason given" : reason, location);
  }
  abort_test(get_action(site) == 't');
}

}  // namespace detail
}  // namespace sooner
