#pragma once

#include "lib/sources/frameworks/driver.hpp"

namespace sooner {

const Driver& get_googletest_driver();
const Driver& get_catch2_v2_driver();
const Driver& get_catch2_v3_driver();
const Driver& get_doctest_driver();
const Driver& get_boost_test_driver();

/// Returns whether the symbol names or the constants of `binary` contain `text`.
bool contains_text(const ElfFile& binary, std::string_view text);

/// Returns the value of the environment variable `name` in the entry's process, or an empty string.
std::string get_variable(const CallContext& context, const std::string& name);

/// Returns whether selecting the `tests` at `indexes` by their `get_key` would select no other test.
bool are_keys_exclusive(std::span<const ListedTest> tests, std::span<const std::size_t> indexes,
                        std::string (*get_key)(const ListedTest&));

}  // namespace sooner
