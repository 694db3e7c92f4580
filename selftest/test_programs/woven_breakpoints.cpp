// The positions at which breakpoints stop a thread, and the errors for unreached breakpoints.
#include <sooner/weave.hpp>

#include <array>
#include <atomic>
#include <mutex>
#include <thread>

namespace {

namespace weave = sooner::weave;
using sooner::summary;
using std::atomic;

class Account {
 public:
  static constexpr int line_of_the_write = __LINE__ + 4;
  void deposit() {
    const int old = balance.load();
    log();
    balance.store(old + 1);
  }
  void log() { void(std::lock_guard{mutex}), ++entries; }

  atomic<int> balance = 0;
  std::mutex mutex;
  int entries = 0;
};

/// The balance and the entries at the breakpoint, and the balance after a second deposit has overtaken the
/// first.
std::array<int, 3> overtake(weave::Position position) {
  std::array<int, 3> seen{};
  weave::run([&] {
    Account account;
    auto stop = weave::breakpoint(position);
    std::thread first([&] { account.deposit(); });
    stop.await();
    seen = {account.balance, account.entries};
    account.deposit();
    stop.resume();
    first.join();
    seen[2] = account.balance;
  });
  return seen;
}

TEST(Breakpoints, stop_at_their_position) {
  CHECK_EQ(overtake(weave::before_call("deposit", "load")), std::array{0, 0, 2});
  CHECK_EQ(overtake(weave::after_call("Account::deposit", "load")), std::array{0, 0, 1});
  CHECK_EQ(overtake(weave::before_call("deposit", "log")), std::array{0, 0, 1});
  CHECK_EQ(overtake(weave::before_call("log", "lock")), std::array{0, 0, 1});
  CHECK_EQ(overtake(weave::after_call("deposit", "log")), std::array{0, 1, 1});
  CHECK_EQ(overtake(weave::line("woven_breakpoints.cpp", Account::line_of_the_write)), std::array{0, 1, 1});
  CHECK_EQ(overtake(weave::after_call("deposit", "store")), std::array{1, 1, 2});
}

TEST(Breakpoints, in_no_function, summary("failed: No function named posit ran")) {
  overtake(weave::before_call("posit", "load"));
}
TEST(Breakpoints, at_no_call, summary("failed: deposit ran, but made no such call")) {
  overtake(weave::before_call("deposit", "lock"));
}
TEST(Breakpoints, that_nobody_awaits,
     summary("failed: No thread reached the breakpoint line(\"woven_breakpoints.cpp\", 1)")) {
  weave::run([] { auto stop = weave::breakpoint(weave::line("woven_breakpoints.cpp", 1)); });
}

}  // namespace
