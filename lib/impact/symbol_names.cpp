#include "lib/impact/symbol_names.hpp"

#include <algorithm>
#include <initializer_list>

#include "lib/symbols/bytes.hpp"

namespace sooner::impact {
namespace {

using StringList = std::initializer_list<std::string_view>;

bool is_one_of(std::string_view name, StringList names) { return std::ranges::count(names, name) > 0; }

bool contains_any(std::string_view name, StringList substrings) {
  return std::ranges::any_of(substrings,
                             [&](std::string_view substring) { return contains(name, substring); });
}

/// Returns whether an identifier in `name` begins with `start`. In a mangled name, each identifier follows
/// its length.
bool has_identifier(std::string_view name, std::string_view start) {
  const std::size_t offset = name.find(start);
  return offset != std::string_view::npos &&
         (offset == 0 || (name[offset - 1] >= '0' && name[offset - 1] <= '9'));
}

/// Returns whether a GoogleTest macro has declared `name`. A user's identifier may start with `gtest_` too.
bool is_from_googletest_macro(std::string_view name) {
  constexpr std::string_view prefix = "gtest_";
  if (!has_identifier(name, prefix)) return false;
  std::string_view rest = name.substr(name.find(prefix) + prefix.size());
  // Typed test suites declare gtest_Prefix_Suite and gtest_suite_Suite_.
  if (rest.starts_with("suite_")) rest.remove_prefix(std::string_view("suite_").size());
  const bool starts_with_capital = !rest.empty() && rest.front() >= 'A' && rest.front() <= 'Z';
  return (starts_with_capital && contains(rest, "_")) ||
         starts_with_any(rest, {"typed_test_suite_p_state_", "registered_test_names_", "allow_ignore_"}) ||
         contains_any(rest,
                      {"_dummy_", "_EvalGenerator_", "_EvalGenerateName_", "_registered_", "_defined_"});
}

bool is_cold(std::string_view name) { return contains(name, ".cold"); }

bool is_string_symbol(std::string_view name) {
  return starts_with_any(
      name, {"_ZNSt7__cxx1112basic_stringIc", "_ZNKSt7__cxx1112basic_stringIc", "_ZNSs", "_ZNSaIcE",
             "_ZNSt15__new_allocatorIcE", "_ZNSt6vectorINSt7__cxx1112basic_stringIc"});
}

bool is_googletest_symbol(std::string_view name) {
  // Standard library templates are included if they are instantiated for GoogleTest's internal types.
  return starts_with_any(name, {"_ZN7testing8internal", "_ZNK7testing8internal", "_ZZN7testing8internal"}) ||
         (starts_with_any(name, {"_ZNSt", "_ZSt"}) && contains_any(name, {"N7testing8internal"}));
}

}  // namespace

bool is_from_c_runtime(std::string_view name) {
  return is_one_of(name,
                   {"frame_dummy", "__do_global_dtors_aux", "register_tm_clones", "deregister_tm_clones"});
}

bool is_numbered(std::string_view name) { return contains(name, "."); }

bool is_initialiser(std::string_view name) {
  return starts_with_any(name, {"_GLOBAL__sub_I_", "_GLOBAL__I_", "_sub_I_", "__cxx_global_var_init",
                                "_Z41__static_initialization_and_destruction_0"}) &&
         !is_cold(name);
}

bool is_fragment(std::string_view name) {
  // A compiler clones the functions that registration calls, with a line or a name propagated as a constant.
  if (is_numbered(name)) return get_registration_role(name) != RegistrationRole::user_code;
  // These functions only register tests. The resulting entry points are compared for each test.
  return name.starts_with("_ZN7testing8internal16SuiteApiResolver") ||
         (name.starts_with("_ZN7testing8internal21TypeParameterizedTest") &&
          get_registration_role(name) == RegistrationRole::registers);
}

bool is_compiler_table(std::string_view name) { return starts_with_any(name, {"_ZT", "reltable."}); }

bool is_library_function(std::string_view name) {
  if (!name.starts_with("_Z")) return false;
  // These letters mark a local name, a nested name and a const member function.
  name.remove_prefix(std::min(name.find_first_not_of("_ZNK"), name.size()));
  return starts_with_any(name, {"St", "Sa", "Ss", "9__gnu_cxx", "7testing"});
}

bool is_environment_symbol(std::string_view name) {
  return is_one_of(name, {"environ", "__environ", "_environ"});
}

bool is_googletest_setting(std::string_view variable) {
  return is_one_of(variable, {"GTEST_FILTER", "GTEST_OUTPUT", "GTEST_COLOR", "GTEST_BRIEF", "GTEST_FAIL_FAST",
                              "GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX", "GTEST_SHARD_STATUS_FILE",
                              "XML_OUTPUT_FILE", "TESTBRIDGE_TEST_ONLY", "TEST_PREMATURE_EXIT_FILE"});
}

std::optional<int> find_line_argument(std::string_view function) {
  if (is_one_of(function, {"__assert_fail", "__assert_perror_fail"})) return 2;
  // A clone of a function may have different parameters.
  if (!function.starts_with("_ZN7testing") || is_numbered(function)) return std::nullopt;
  if (starts_with_any(function, {"_ZN7testing8internal12AssertHelperC", "_ZN7testing8internal8GTestLogC",
                                 "_ZN7testing8internal9DeathTest6CreateE"})) {
    return 3;
  }
  const bool is_mock_spec =
      function.starts_with("_ZN7testing8internal8MockSpec") &&
      contains_any(function, {"18InternalExpectedAtE", "26InternalDefaultActionSetAtE"});
  const bool is_function_mocker = function.starts_with("_ZN7testing8internal14FunctionMocker") &&
                                  contains_any(function, {"17AddNewExpectationE", "16AddNewOnCallSpecE"});
  if (is_mock_spec || is_function_mocker || has_stored_line(function) ||
      starts_with_any(
          function, {"_ZN7testing11ScopedTraceC", "_ZN7testing11ScopedTrace9PushTraceE",
                     "_ZN7testing8internal15ExpectationBaseC", "_ZN7testing8internal18FormatFileLocation"})) {
    return 2;
  }
  return std::nullopt;
}

bool has_stored_line(std::string_view function) {
  return function.starts_with("_ZN7testing8internal15LogWithLocationE");
}

bool is_registrar(std::string_view name) { return name.ends_with("_Test13AddToRegistryEv"); }

RegistrationRole get_registration_role(std::string_view name) {
  if (is_cold(name) ||
      starts_with_any(name,
                      {"_ZdlPv", "_Unwind_Resume", "__stack_chk_fail", "__clang_call_terminate",
                       "__cxa_begin_catch", "__cxa_end_catch", "__cxa_rethrow", "_ZNSt16_Sp_counted_base"}) ||
      ((is_string_symbol(name) || is_googletest_symbol(name)) &&
       contains_any(name, {"D1Ev", "D2Ev", "10_M_disposeEv"}))) {
    return RegistrationRole::cleanup;
  }
  if (is_registrar(name) || name.ends_with("_Test10test_info_E") || name.ends_with("_declaredE") ||
      is_from_googletest_macro(name) || has_identifier(name, "sooner_axis_") ||
      // Before GCC 13, each file that includes <iostream> sets it up.
      starts_with_any(name, {"_ZNSt8ios_base4InitC", "_ZStL8__ioinit"}) ||
      (name.starts_with("_ZN6sooner6detail") &&
       contains_any(name, {"13register_testE", "16register_fixtureE", "21register_fixture_hookE",
                           "20register_worker_hookE", "19register_hook_ownerE", "17record_hook_ownerI"})) ||
      (is_googletest_symbol(name) &&
       contains_any(name, {"23MakeAndRegisterTestInfoE", "14AddTestPatternE", "25AddTestSuiteInstantiationE",
                           "E8RegisterE", "11AddTestNameE", "25GetTestSuitePatternHolder",
                           "25VerifyRegisteredTestNamesE", "RegisterTypeParameterizedTestSuite",
                           "13MarkAsIgnoredC"}))) {
    return RegistrationRole::registers;
  }
  return is_string_symbol(name) || is_googletest_symbol(name) || is_compiler_table(name) ||
                 is_one_of(name, {"memcpy", "memmove", "strlen", "isspace", "__libc_single_threaded",
                                  "__dso_handle", "_ZSt4cerr", "_Znwm"}) ||
                 starts_with_any(
                     name, {"_ZN7testing8UnitTest11GetInstanceEv", "_ZN7testing8UnitTest27parameterized",
                            "_ZN7testing4Test1", "_ZStlsI", "_ZSt16__ostream_insertI", "_ZNSolsE",
                            "_ZNSt9basic_iosIc", "_ZSt19__throw_", "_ZSt20__throw_", "_ZN6sooner6detail",
                            "_ZGVN6sooner6detail"}) ||
                 contains_any(name, {"sooner_test_", "sooner_fixture_"})
             ? RegistrationRole::shared
             : RegistrationRole::user_code;
}

}  // namespace sooner::impact
