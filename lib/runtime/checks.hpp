// The state of the checks that the calling thread is evaluating.
#pragma once

#include <sooner/sooner.hpp>
#include <string>
#include <string_view>

namespace sooner {

/// Records that the check at `site` failed, and ends the test if the check is a REQUIRE. Each line of
/// `details` starts with a newline.
void report_failed_check(detail::CheckSite site, std::string_view details);

/// Returns the innermost check whose operands are being evaluated, or null. A signal handler may call this.
detail::CheckSite get_open_check();
/// Whether that check expects a false expression.
bool is_open_check_negated();
/// Makes the next check on this thread call `callback`, after evaluating its operands and before its verdict.
void call_on_next_check(void (*callback)());
/// Forgets the open checks, the recorded operands and that callback.
void reset_checks();

/// Sets the lines that the enclosing check shows if it fails. Formatting runs the user's code, which may have
/// checks of its own, so it must precede this call.
void set_operand_lines(std::string lines);
/// Returns those lines, or null if there are none.
std::string* get_operand_lines();

}  // namespace sooner
