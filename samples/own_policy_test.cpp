// A policy of one's own. Try it with --policy backwards, and then with --tune skip=1.
#include <sooner/policy.hpp>
#include <sooner/sooner.hpp>

#include <algorithm>
#include <numeric>

/// The tests at the end of a file are usually the newest, so this runs them first.
class Backwards : public sooner::Policy {
 public:
  explicit Backwards(const sooner::Suite& suite) : pending_(suite.tests.size()) {
    std::iota(pending_.begin(), pending_.end(), 0);
    const auto skip = std::min(static_cast<std::size_t>(suite.knobs.at("skip")), pending_.size());
    std::rotate(pending_.rbegin(), pending_.rbegin() + static_cast<long>(skip), pending_.rend());
  }

  sooner::TestId next(std::size_t /*worker*/) override {
    const sooner::TestId test = pending_.back();
    pending_.pop_back();
    return test;
  }

 private:
  std::vector<sooner::TestId> pending_;
};

const bool added = sooner::add_policy({
    .name = "backwards",
    .summary = "The last declared test first",
    .make = [](const sooner::Suite& suite) { return std::make_unique<Backwards>(suite); },
    .knobs = {{.name = "skip", .value = 0, .meaning = "Last tests that stay last", .whole = true}},
});

TEST_MATRIX(Square, is_not_negative, (n, -1, 0, 1)) { CHECK(n * n >= 0); }
