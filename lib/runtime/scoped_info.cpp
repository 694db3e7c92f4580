#include "lib/runtime/scoped_info.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <utility>
#include <vector>

#include "lib/runtime/printer.hpp"
#include "lib/runtime/text.hpp"

namespace sooner {
namespace {

struct InfoStack {
  std::list<InfoScope> open_scopes;
  std::string unwound_lines;
};

/// Null until the thread's first scope, and once its variables are destroyed.
constinit thread_local InfoStack* stack = nullptr;

void create_stack() {
  thread_local struct Owner : InfoStack {
    Owner() { stack = this; }
    ~Owner() { stack = nullptr; }
  } owner;
}

/// Splits `text`, which is source code, at the commas outside literals and outside pairs of `brackets`.
std::vector<std::string_view> split_arguments(std::string_view text, std::string_view brackets) {
  std::vector<std::string_view> arguments;
  std::size_t begin = 0;
  int depth = 0;
  for (std::size_t end = 0; end <= text.size(); ++end) {
    const char byte = end < text.size() ? text[end] : ',';
    const char previous = end > 0 ? text[end - 1] : ' ';
    const bool is_operator = (byte == '<' || byte == '>') && (previous == ' ' || previous == '-');
    if (const std::size_t index = brackets.find(byte); index != text.npos && !is_operator)
      depth += index % 2 == 0 ? 1 : -1;
    if (byte == '"' || (byte == '\'' && (previous < '0' || previous > '9'))) {
      for (++end; end < text.size() && text[end] != byte; ++end) end += text[end] == '\\' ? 1 : 0;
    } else if (byte == ',' && depth == 0) {
      arguments.push_back(text.substr(begin, end - begin));
      begin = text.find_first_not_of(' ', end + 1);
    }
  }
  return arguments;
}

std::string join_named_values(std::string_view source, std::initializer_list<detail::ErasedValue> values) {
  // Only the number of values can tell whether < and > enclose template arguments.
  std::vector<std::string_view> names = split_arguments(source, "()[]{}");
  if (names.size() != values.size()) names = split_arguments(source, "()[]{}<>");
  const bool has_names = names.size() == values.size();
  std::string text = has_names ? "" : concat(source, " = ");
  for (std::size_t index = 0; index < values.size(); ++index) {
    text += concat(index > 0 ? ", " : "", has_names ? concat(names[index], " = ") : "",
                   format_value(values.begin()[index], get_run_format_options()).text);
  }
  return text;
}

}  // namespace

std::string join_values(std::initializer_list<detail::ErasedValue> values) {
  std::string text;
  for (const detail::ErasedValue& value : values)
    text += format_value(value, get_run_format_options()).get_unquoted();
  return text;
}

const std::list<InfoScope>* get_open_info() { return stack != nullptr ? &stack->open_scopes : nullptr; }

std::string format_open_info() {
  std::string lines;
  if (stack == nullptr) return lines;
  for (const InfoScope& scope : stack->open_scopes) lines += scope.line;
  return lines;
}

std::string take_unwound_info() { return stack != nullptr ? std::exchange(stack->unwound_lines, {}) : ""; }

void reset_info() {
  if (stack != nullptr) *stack = {};
}

detail::SizeType detail::ScopedInfo::push(const char* names, std::initializer_list<ErasedValue> values) {
  static std::atomic<std::size_t> last_id = 0;
  create_stack();
  if (stack == nullptr) return 0;
  std::string line =
      "\n  with:  " + (names != nullptr ? join_named_values(names, values) : join_values(values));
  const std::size_t id = last_id.fetch_add(1, std::memory_order_relaxed) + 1;
  stack->open_scopes.push_back({std::move(line), id, std::uncaught_exceptions()});
  if (std::uncaught_exceptions() == 0 && !std::current_exception()) stack->unwound_lines.clear();
  return id;
}

detail::ScopedInfo::~ScopedInfo() {
  if (stack == nullptr) return;
  // A coroutine may close its scope out of order, or on another thread.
  std::list<InfoScope>& scopes = stack->open_scopes;
  const auto scope =
      std::find_if(scopes.rbegin(), scopes.rend(), [this](const InfoScope& open) { return open.id == id_; });
  if (scope == scopes.rend()) return;
  if (std::uncaught_exceptions() > scope->uncaught_exception_count)
    stack->unwound_lines.insert(0, scope->line);
  scopes.erase(std::next(scope).base());
}

}  // namespace sooner
