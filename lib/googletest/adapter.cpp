// Compile this file into a GoogleTest binary, and sooner runs its tests. It is shipped as source because it
// accesses private members of GoogleTest's classes, and so must be compiled against the exact version in use.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include <sooner/detail/googletest_bridge.hpp>
#include <sooner/detail/googletest_flags.hpp>

#include <sooner/detail/googletest_progress.hpp>

namespace testing {
void InitGoogleMock(int* argc, char** argv) __attribute__((weak));
namespace internal {
extern bool g_help_flag;
}
}  // namespace testing

namespace sooner {
namespace googletest {
namespace {

using detail::GoogleTestBridge;
using testing::TestEventListeners;
using testing::TestInfo;
using testing::TestPartResult;
using testing::TestResult;
using testing::TestSuite;
using testing::internal::ParameterizedTestSuiteInfoBase;
using testing::internal::ParameterizedTestSuiteRegistry;

// An explicit instantiation may name a private member. This macro defines the function `name`, which returns
// a pointer to `member`.
#define SOONER_EXPOSE_MEMBER(name, Type, member)       \
  struct name##_tag {                                  \
    using Pointer = Type;                              \
    friend Pointer get_member_pointer(name##_tag);     \
  };                                                   \
  template struct MemberAccessor<name##_tag, &member>; \
  name##_tag::Pointer name() { return get_member_pointer(name##_tag()); }

template <class Tag, typename Tag::Pointer pointer>
struct MemberAccessor {
  friend typename Tag::Pointer get_member_pointer(Tag) { return pointer; }
};

using Hook = void (*)();
SOONER_EXPOSE_MEMBER(get_suite_run_member, void (TestSuite::*)(), TestSuite::Run)
SOONER_EXPOSE_MEMBER(get_tests_member, std::vector<TestInfo*> TestSuite::*, TestSuite::test_info_list_)
SOONER_EXPOSE_MEMBER(get_set_up_member, Hook TestSuite::*, TestSuite::set_up_tc_)
SOONER_EXPOSE_MEMBER(get_tear_down_member, Hook TestSuite::*, TestSuite::tear_down_tc_)
SOONER_EXPOSE_MEMBER(get_suite_should_run_member, bool TestSuite::*, TestSuite::should_run_)
SOONER_EXPOSE_MEMBER(get_test_run_member, void (TestInfo::*)(), TestInfo::Run)
SOONER_EXPOSE_MEMBER(get_factory_member, testing::internal::TestFactoryBase* const TestInfo::*,
                     TestInfo::factory_)
SOONER_EXPOSE_MEMBER(get_clear_result_member, void (*)(TestInfo*), TestInfo::ClearTestResult)
SOONER_EXPOSE_MEMBER(get_test_should_run_member, bool TestInfo::*, TestInfo::should_run_)
SOONER_EXPOSE_MEMBER(get_parameterized_suites_member,
                     std::vector<ParameterizedTestSuiteInfoBase*> ParameterizedTestSuiteRegistry::*,
                     ParameterizedTestSuiteRegistry::test_suite_infos_)
SOONER_EXPOSE_MEMBER(get_repeater_member, testing::internal::TestEventRepeater* TestEventListeners::*,
                     TestEventListeners::repeater_)
SOONER_EXPOSE_MEMBER(get_repeater_accessor, testing::TestEventListener* (TestEventListeners::*)(),
                     TestEventListeners::repeater)

testing::UnitTest& get_unit_test() { return *testing::UnitTest::GetInstance(); }

std::vector<TestSuite*> list_suites() {
  std::vector<TestSuite*> all_suites(static_cast<std::size_t>(get_unit_test().total_test_suite_count()));
  for (std::size_t i = 0; i < all_suites.size(); ++i)
    all_suites[i] = const_cast<TestSuite*>(get_unit_test().GetTestSuite(static_cast<int>(i)));
  return all_suites;
}

/// Calls a function while a suite is GoogleTest's current suite. Only TestSuite::Run makes a suite current,
/// and it runs all the suite's tests. So this class calls Run with the tests removed and the hooks replaced.
/// The replacement hook restores them while it calls the function.
class SuiteScope {
 public:
  /// Calls `callback` as if it were the hook `as_hook` of `suite`.
  static void run(TestSuite& suite, Hook TestSuite::* as_hook, const std::function<void()>& callback) {
    SuiteScope scope(suite, as_hook, callback);
    get_current() = &scope;
    const SwapGuard replaced(scope);
    // Run reads the listeners once, at its start. They are restored before the callback, so that they receive
    // any exception.
    swap_listeners();
    (suite.*get_suite_run_member())();
  }

 private:
  struct SwapGuard {
    explicit SwapGuard(SuiteScope& owner) : scope(owner) { scope.swap_suite_state(); }
    SwapGuard(const SwapGuard&) = delete;
    ~SwapGuard() { scope.swap_suite_state(); }
    SuiteScope& scope;
  };

  SuiteScope(TestSuite& suite, Hook TestSuite::* as_hook, const std::function<void()>& callback)
      : suite_(suite), as_hook_(as_hook), callback_(callback) {}

  static SuiteScope*& get_current() {
    static SuiteScope* scope = nullptr;
    return scope;
  }

  static void swap_listeners() {
    static TestEventListeners& empty_listeners = *new TestEventListeners;
    std::swap(get_unit_test().listeners().*get_repeater_member(), empty_listeners.*get_repeater_member());
  }

  void swap_suite_state() {
    std::swap(suite_.*get_tests_member(), tests_);
    std::swap(suite_.*get_suite_should_run_member(), should_run_);
    std::swap(suite_.*get_set_up_member(), set_up_);
    std::swap(suite_.*get_tear_down_member(), tear_down_);
  }

  void invoke_callback_if(Hook TestSuite::* hook) {
    const SwapGuard restored(*this);
    if (hook == as_hook_) callback_();
  }

  TestSuite& suite_;
  Hook TestSuite::* as_hook_;
  const std::function<void()>& callback_;
  std::vector<TestInfo*> tests_;
  bool should_run_ = true;
  Hook set_up_ = [] {
    swap_listeners();
    get_current()->invoke_callback_if(get_set_up_member());
  };
  Hook tear_down_ = [] { get_current()->invoke_callback_if(get_tear_down_member()); };
};

/// Runs single tests, in any order, with the events that the program's own listeners expect around them.
class SingleTestRunner {
 public:
  void set_up(TestSuite& suite) {
    run_in_suite(suite, get_set_up_member(), [&] { call_hook(suite.*get_set_up_member()); });
  }

  void tear_down(TestSuite& suite) {
    run_in_suite(suite, get_tear_down_member(), [&] { call_hook(suite.*get_tear_down_member()); });
    close_suite();
  }

  void run(TestSuite& suite, TestInfo& test) {
    get_clear_result_member()(&test);
    const int previous_failure_count = GoogleTestBridge::get_instance().failure_count;
    run_in_suite(suite, get_set_up_member(), [&] { (test.*get_test_run_member())(); });
    if (test.result()->Failed() && GoogleTestBridge::get_instance().failure_count == previous_failure_count)
      source::fail("GoogleTest marked the test as failed, but reported no failure to its listeners.");
    executed_tests_.push_back(&test);
    add_properties(source::Scope::test, *test.result(), 0);
    suite_property_count_ =
        add_properties(source::Scope::suite, suite.ad_hoc_test_result(), suite_property_count_);
    run_property_count_ =
        add_properties(source::Scope::run, get_unit_test().ad_hoc_test_result(), run_property_count_);
  }

  void close_suite() {
    if (open_suite_ == nullptr) return;
    SuiteScope::run(*open_suite_, get_tear_down_member(), [this] {
      get_repeater().OnTestSuiteEnd(*open_suite_);
#ifndef GTEST_REMOVE_LEGACY_TEST_CASEAPI_
      get_repeater().OnTestCaseEnd(*open_suite_);
#endif
    });
    open_suite_ = nullptr;
  }

  /// Makes GoogleTest count only the tests that ran in this process.
  void update_test_counts() const {
    for (TestSuite* suite : list_suites()) {
      for (TestInfo* test : suite->*get_tests_member()) test->*get_test_should_run_member() = false;
    }
    for (TestInfo* test : executed_tests_) test->*get_test_should_run_member() = true;
    for (TestSuite* suite : list_suites())
      suite->*get_suite_should_run_member() = suite->test_to_run_count() > 0 || suite->Failed();
  }

 private:
  static testing::TestEventListener& get_repeater() {
    return *(get_unit_test().listeners().*get_repeater_accessor())();
  }

  static void call_hook(Hook hook) {
    if (hook != nullptr) hook();
  }

  /// Forwards the properties of `result` from index `first_index` on, and returns the number that it has.
  static int add_properties(source::Scope scope, const TestResult& result, int first_index) {
    for (int i = first_index; i < result.test_property_count(); ++i) {
      source::add_property(scope, result.GetTestProperty(i).key(), result.GetTestProperty(i).value());
    }
    return result.test_property_count();
  }

  void run_in_suite(TestSuite& suite, Hook TestSuite::* as_hook, const std::function<void()>& callback) {
    if (open_suite_ != &suite) {
      close_suite();
      open_suite_ = &suite;
      suite_property_count_ = 0;
      SuiteScope::run(suite, get_set_up_member(), [&] {
        get_repeater().OnTestSuiteStart(suite);
#ifndef GTEST_REMOVE_LEGACY_TEST_CASEAPI_
        get_repeater().OnTestCaseStart(suite);
#endif
      });
    }
    SuiteScope::run(suite, as_hook, callback);
  }

  TestSuite* open_suite_ = nullptr;
  int suite_property_count_ = 0;
  int run_property_count_ = 0;
  std::vector<TestInfo*> executed_tests_;
};

std::vector<std::string>& get_arguments() {
  static auto& arguments = *new std::vector<std::string>;
  return arguments;
}

/// Returns the value of --gtest_filter if sooner applies that filter instead of GoogleTest, and otherwise
/// "*".
std::string& get_shared_filter() {
  static auto& filter = *new std::string("*");
  return filter;
}

/// Starts the runner when RUN_ALL_TESTS begins. Each worker returns from source::start, and executes the rest
/// of the program: the environments, its assigned tests, and the end of main.
class Adapter final : public testing::EmptyTestEventListener {
 public:
  explicit Adapter(ProgressPrinter& progress) : progress_(progress) {
    // GoogleTest would remove this file when the first worker ends.
    if (const char* path = std::getenv("TEST_PREMATURE_EXIT_FILE")) premature_exit_file_ = path;
    unsetenv("TEST_PREMATURE_EXIT_FILE");
  }

  void OnTestProgramStart(const testing::UnitTest& /*unit*/) override {
    if (has_started_) {
      source::fail("RUN_ALL_TESTS was called a second time, but sooner can run a binary's tests only once.");
      std::exit(1);
    }
    has_started_ = true;
    source::Host host = translate_flags(get_arguments(), take_run_flags());
    TestEventListeners& listeners = get_unit_test().listeners();
    host.shared_filter = get_shared_filter();
    std::unique_ptr<testing::TestEventListener>& printer = progress_.native_printer;
    printer.reset(listeners.Release(listeners.default_result_printer()));
    delete listeners.Release(listeners.default_xml_generator());
    for (TestSuite* suite : list_suites()) add_suite(*suite);
    source::add_worker_set_up([this] {
      std::for_each(environment_results_.begin(), environment_results_.end(),
                    GoogleTestBridge::forward_result);
    });
    if (std::FILE* file =
            premature_exit_file_.empty() ? nullptr : std::fopen(premature_exit_file_.c_str(), "w"))
      std::fclose(file);
    host.before_exit = [this] { std::remove(premature_exit_file_.c_str()); };
    source::start(host);
    if (printer && source::prints_natively()) progress_.enable();
  }

  void OnTestIterationStart(const testing::UnitTest& /*unit*/, int /*iteration*/) override {
    // No environment is set up then, but there may be tests that were written for sooner.
    if (get_unit_test().test_to_run_count() == 0) run_assigned_tests();
  }

  void OnEnvironmentsSetUpStart(const testing::UnitTest& /*unit*/) override {
    // A fatal failure or a skip applies to every test. A nonfatal failure only fails the run.
    GoogleTestBridge::get_instance().handler = [this](const TestPartResult& part) {
      if (part.nonfatally_failed()) {
        GoogleTestBridge::forward_result(part);
        return;
      }
      environment_results_.push_back(part);
      // After an exception, GoogleTest emits no later event in which to print the failure.
      if (part.failed() && !source::prints_natively())
        std::puts(GoogleTestBridge::format_failure(part).c_str());
    };
  }

  void OnEnvironmentsSetUpEnd(const testing::UnitTest& /*unit*/) override {
    GoogleTestBridge::get_instance().handler = GoogleTestBridge::forward_result;
    run_assigned_tests();
    // GoogleTest would otherwise run the suites itself after this event.
    for (TestSuite* suite : list_suites()) suite->*get_suite_should_run_member() = false;
  }

  void OnEnvironmentsTearDownStart(const testing::UnitTest& /*unit*/) override {
    runner_.update_test_counts();
  }
  void OnTestProgramEnd(const testing::UnitTest& /*unit*/) override {
    source::finish(get_unit_test().Failed() && GoogleTestBridge::get_instance().failure_count > 0);
  }

 private:
  void run_assigned_tests() {
    source::serve();
    runner_.close_suite();
  }

  void add_suite(TestSuite& suite) {
    const source::Fixture* fixture = nullptr;
    if (suite.*get_set_up_member() != nullptr || suite.*get_tear_down_member() != nullptr) {
      fixture = source::add_fixture({suite.name(),
                                     [this, &suite] { runner_.set_up(suite); },
                                     [this, &suite] { runner_.tear_down(suite); },
                                     {reinterpret_cast<const void*>(suite.*get_set_up_member()),
                                      reinterpret_cast<const void*>(suite.*get_tear_down_member())}});
    }
    for (TestInfo* info : suite.*get_tests_member()) {
      source::Test test =
          describe_test({info->test_suite_name(), info->name(), info->type_param(), info->value_param(),
                         info->file(), info->line(), info->is_reportable(), info->should_run()});
      test.fixture = fixture;
      // An object starts with the address of its vtable.
      test.origin = *reinterpret_cast<const void* const*>(info->*get_factory_member());
      test.body = [this, &suite, info] { runner_.run(suite, *info); };
      source::add_test(std::move(test));
    }
  }

  ProgressPrinter& progress_;
  bool has_started_ = false;
  SingleTestRunner runner_;
  std::vector<TestPartResult> environment_results_;
  std::string premature_exit_file_;
};

/// Adds the tests that were written for sooner to GoogleTest's listing.
void register_declared_tests() {
  for (const auto& test : source::list_declared_tests()) {
    const std::string& name = test.first;
    const std::string& location = test.second;
    const std::size_t dot = name.find('.');
    const std::size_t colon = location.rfind(':');
    testing::RegisterTest(name.substr(0, dot).c_str(), name.c_str() + dot + 1, nullptr, nullptr,
                          location.substr(0, colon).c_str(), std::atoi(location.c_str() + (colon + 1)),
                          [] { return static_cast<testing::Test*>(nullptr); });
  }
}

/// Runs once GoogleTest has parsed its flags, and handles those that it acts on without telling any listener.
void handle_parsed_flags() {
  if (has_argument(get_arguments(), "--run-disabled")) GTEST_FLAG_SET(also_run_disabled_tests, true);
  if (source::has_declared_tests()) take_flag(&testing::FLAGS_gtest_fail_if_no_test_linked);
  if (has_argument(get_arguments(), "--help")) {
    source::print_help(get_arguments().front());
  } else if (testing::internal::g_help_flag) {
    source::refuse_run(get_arguments(),
                       "GoogleTest does not know one of the --gtest_ flags, so no test has run.");
  } else if (GTEST_FLAG_GET(list_tests)) {
    register_declared_tests();
  } else if (source::has_declared_tests() && has_argument_with_prefix(get_arguments(), "--gtest_filter=") &&
             GTEST_FLAG_GET(filter).find('-') != std::string::npos &&
             GTEST_FLAG_GET(internal_run_death_test).empty()) {
    // GoogleTest would take a minus in the name of one of those tests for the start of the negative patterns.
    get_shared_filter() = GTEST_FLAG_GET(filter);
    GTEST_FLAG_SET(filter, "*");
  }
}

/// InitGoogleTest calls no code of ours, except to register the tests of a parameterized suite. This one has
/// no tests, and exists to call handle_parsed_flags.
class FlagObserver final : public ParameterizedTestSuiteInfoBase {
 public:
  const std::string& GetTestSuiteName() const override { return name_; }
  testing::internal::TypeId GetTestSuiteTypeId() const override { return this; }
  void RegisterTests() override { handle_parsed_flags(); }

 private:
  std::string name_;
};

// The C library passes the command line to constructors, before main can change it.
__attribute__((constructor)) void install_adapter(int argc, char** argv) {
  get_arguments().assign(argv, argv + argc);
  // InitGoogleTest removes this flag, and its empty value is the default.
  static char placeholder[] = "--gtest_internal_run_death_test=";
  source::hide_flags(argc, argv, placeholder);
  (get_unit_test().parameterized_test_registry().*get_parameterized_suites_member())
      .push_back(new FlagObserver);
  auto* const progress = new ProgressPrinter;
  get_unit_test().listeners().Append(progress);
  get_unit_test().listeners().Append(new Adapter(*progress));
  // Releasing the printer in the middle of an event makes GoogleTest skip the listener after ours.
  get_unit_test().listeners().Append(new testing::EmptyTestEventListener);
  GoogleTestBridge::get_instance();
  source::set_main([](int count, char** values) {
    void (*const init_mock)(int*, char**) = testing::InitGoogleMock;
    if (init_mock != nullptr) {
      init_mock(&count, values);
    } else {
      testing::InitGoogleTest(&count, values);
    }
    return RUN_ALL_TESTS();
  });
}

}  // namespace
}  // namespace googletest
}  // namespace sooner
