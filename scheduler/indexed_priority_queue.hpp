// A priority queue of tests whose scores can change.
#pragma once

#include <sooner/policy.hpp>

#include <algorithm>
#include <numeric>

namespace sooner {

/// Orders tests by descending score, with ties in declared order. Most tests never change their initial
/// score, so those are sorted once, and only changed scores are stored in a heap.
template <class Score>
class IndexedPriorityQueue {
 public:
  /// `scores` is indexed by test. All tests start as pending.
  explicit IndexedPriorityQueue(std::vector<Score> scores)
      : scores_(std::move(scores)), storage_(scores_.size(), Storage::sorted), sorted_(scores_.size()) {
    std::iota(sorted_.begin(), sorted_.end(), 0);
    const auto has_higher_score = [&](TestId a, TestId b) { return scores_[b] < scores_[a]; };
    if (!std::is_sorted(sorted_.begin(), sorted_.end(), has_higher_score)) {
      std::stable_sort(sorted_.begin(), sorted_.end(), has_higher_score);
    }
  }

  [[nodiscard]] const Score& get_score(TestId test) const { return scores_[test]; }
  [[nodiscard]] bool is_pending(TestId test) const { return storage_[test] != Storage::removed; }

  /// Sets the score of `test`, and reinserts `test` if it was removed.
  void set_score(TestId test, Score score) {
    scores_[test] = score;
    storage_[test] = Storage::heap;
    heap_.push_back({score, test});
    std::push_heap(heap_.begin(), heap_.end());
  }

  void remove(TestId test) { storage_[test] = Storage::removed; }

  /// Returns the first pending test without removing it. A test must be pending.
  TestId find_top() {
    while (cursor_ < sorted_.size() && storage_[sorted_[cursor_]] != Storage::sorted) ++cursor_;
    while (!heap_.empty() && is_stale(heap_.front())) {
      std::pop_heap(heap_.begin(), heap_.end());
      heap_.pop_back();
    }
    if (cursor_ == sorted_.size()) return heap_.front().test;
    const TestId unchanged = sorted_[cursor_];
    return heap_.empty() || heap_.front() < Entry{scores_[unchanged], unchanged} ? unchanged
                                                                                 : heap_.front().test;
  }

 private:
  enum class Storage : std::uint8_t { sorted, heap, removed };

  struct Entry {
    Score score;
    TestId test;
    bool operator<(const Entry& other) const {
      return score == other.score ? test > other.test : score < other.score;
    }
  };

  [[nodiscard]] bool is_stale(const Entry& entry) const {
    return storage_[entry.test] != Storage::heap || scores_[entry.test] != entry.score;
  }

  std::vector<Score> scores_;
  std::vector<Storage> storage_;
  std::vector<TestId> sorted_;
  std::size_t cursor_ = 0;
  std::vector<Entry> heap_;
};

}  // namespace sooner
