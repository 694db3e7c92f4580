// For writing_tests_test.cpp. The file's name is relative, so its snapshots are in the working directory.
#include <coroutine>
#include <sooner/sooner.hpp>
#include <stdexcept>
#include <thread>
#include <vector>

#line 10 "everyday.cpp"
TEST(Snapshot, twice) {
  CHECK_SNAPSHOT("one\ntwo");
  CHECK_SNAPSHOT(std::vector{1, 2});
}
TEST_MATRIX(Snapshot, rows, (path, "../a", "..\\a")) { CHECK_SNAPSHOT(path.c_str()); }

bool crash() { std::abort(); }

TEST(Context, crashes) {
  const int index = 42;
  CAPTURE(index);
  CHECK(crash());
}
TEST(Context, hangs, sooner::timeout(0.05)) {
  INFO("waiting");
  std::this_thread::sleep_for(std::chrono::minutes(1));
}

struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
};

Task suspend_in_scope() {
  INFO("suspended");
  co_await std::suspend_always();
}

Task suspended_task;

TEST(Context, stale_scope_is_opened) { suspended_task = suspend_in_scope(); }
TEST(Context, stale_scope_is_not_shown) { CHECK(false); }
TEST(Context, stale_exception) {
  try {
    INFO("handled");
    throw std::range_error("first");
  } catch (const std::range_error& error) {
    CHECK(error.what() == "first");
  }
  throw std::range_error("second");
}

struct Case {
  const char* mode;
  int volts;
};
TEST_CASES(Table, rows, std::vector<Case>{{"ac", 1}, {"dc", 2}, {"ac", 2}, {"dc", 3}}) {
  CHECK(row.mode == "ac");
}

TEST_MATRIX(Sizes, match, (T, sooner::types<char, int>), (size, {1U, 4U}), (U, sooner::types<char, int>)) {
  if (sizeof(T) == size && sizeof(U) == sizeof(int)) SKIP("matches");
}

#line 1000
TEST(Off, test, sooner::disabled("later")) {
  const bool is_ready = true;
  if (is_ready) CHECK(false);
}
