// The handler of C++26 contract violations. Under the observe semantic the program continues after a
// violation, so the handler must fail the test. This file is not compiled as C++26, so it mirrors the layout
// of libstdc++'s class.
#include <fmt/format.h>

#include <cstdint>
#include <cstdio>
#include <source_location>

#include "lib/runtime/test_context.hpp"
#include "lib/runtime/verdict.hpp"
#include "lib/worker/test_process.hpp"

namespace sooner {

struct ContractViolation {
  std::uint16_t version;
  /// 1 for a precondition, 2 for a postcondition, 3 for contract_assert.
  std::uint16_t kind;
  std::uint16_t semantic;
  std::uint16_t detection_mode;
  const char* predicate;
  std::source_location location;
};

/// ::handle_contract_violation. It is weak, so that a program can still define its own.
[[gnu::weak]] void handle_contract_violation(const ContractViolation& violation) asm(
    "_Z25handle_contract_violationRKNSt9contracts18contract_violationE");

void handle_contract_violation(const ContractViolation& violation) {
  const char* kind = violation.kind == 1   ? "precondition"
                     : violation.kind == 2 ? "postcondition"
                                           : "assertion";
  const std::string message =
      fmt::format("contract violation in {}: the {} {} does not hold", violation.location.function_name(),
                  kind, violation.predicate != nullptr ? violation.predicate : "");
  const ProblemFound problem{ProblemKind::fault,
                             message,
                             {violation.location.file_name(), static_cast<int>(violation.location.line())}};
  std::fprintf(stderr, "%s\n", format_problem(problem).c_str());
  if (!is_death_test_child()) record_event(problem);
}

}  // namespace sooner
