// The reference for weave's memory model. It follows the definitions in "Repairing sequential consistency in
// C/C++11" (Lahav, Vafeiadis, Kang, Hur and Dreyer, 2017), with their names for the relations.
#include <algorithm>
#include <array>

#include "litmus.hpp"

namespace litmus {
namespace {

constexpr int max_event_count = 16;

struct Relation {
  [[nodiscard]] bool has(int from, int to) const { return (rows[from] >> to & 1) != 0; }
  [[nodiscard]] bool is_irreflexive() const {
    for (int i = 0; i < max_event_count; ++i) {
      if (has(i, i)) return false;
    }
    return true;
  }
  [[nodiscard]] Relation close() const {
    Relation closure = *this;
    for (int via = 0; via < max_event_count; ++via) {
      for (unsigned& row : closure.rows) row |= (row >> via & 1) != 0 ? closure.rows[via] : 0;
    }
    return closure;
  }
  friend Relation operator|(Relation a, const Relation& b) {
    for (int i = 0; i < max_event_count; ++i) a.rows[i] |= b.rows[i];
    return a;
  }
  friend Relation operator&(Relation a, const Relation& b) {
    for (int i = 0; i < max_event_count; ++i) a.rows[i] &= b.rows[i];
    return a;
  }
  /// Composition.
  friend Relation operator*(const Relation& a, const Relation& b) {
    Relation result;
    for (int i = 0; i < max_event_count; ++i) {
      for (unsigned row = a.rows[i]; row != 0; row &= row - 1)
        result.rows[i] |= b.rows[std::countr_zero(row)];
    }
    return result;
  }

  std::array<unsigned, max_event_count> rows{};
};

struct Event : Instruction {
  std::size_t thread = 0;
  bool writes = false;
  /// The event that it reads, or -1 for the initial value; and its position in the modification order.
  int source = -1;
  int rank = 0;

  [[nodiscard]] bool reads() const { return kind != store && kind != fence; }
  [[nodiscard]] std::memory_order get_order() const {
    return kind == compare_exchange && !writes ? get_failure_order() : order;
  }
};

class Enumerator {
 public:
  explicit Enumerator(const Program& program) {
    for (std::size_t thread = 0; thread < program.size(); ++thread) {
      for (const Instruction& instruction : program[thread]) events_.push_back({instruction, thread});
    }
    choose_sources(0);
  }

  std::set<Outcome> outcomes;

 private:
  [[nodiscard]] int get_read_value(const Event& event) const {
    return event.source < 0 ? 0 : events_[event.source].value;
  }
  [[nodiscard]] int get_source_rank(const Event& event) const {
    return event.source < 0 ? 0 : events_[event.source].rank;
  }

  void choose_sources(std::size_t index) {
    if (index == events_.size()) {
      const auto has_source = [&](const Event& event) {
        return event.source < 0 || events_[event.source].writes;
      };
      if (std::ranges::all_of(events_, has_source)) choose_modification_order(0);
      return;
    }
    Event& event = events_[index];
    for (event.source = event.reads() ? static_cast<int>(events_.size()) - 1 : -1; event.source >= -1;
         --event.source) {
      const Event* const source = event.source < 0 ? nullptr : &events_[event.source];
      if (source != nullptr && (source->location != event.location || source->kind == Instruction::load ||
                                source->kind == Instruction::fence))
        continue;
      event.writes = event.kind == Instruction::store || event.kind == Instruction::exchange ||
                     (event.kind == Instruction::compare_exchange && get_read_value(event) == event.expected);
      choose_sources(index + 1);
    }
  }

  void choose_modification_order(int location) {
    if (location == location_count) {
      if (is_consistent()) outcomes.insert(compute_outcome());
      return;
    }
    std::vector<Event*> stores;
    for (Event& event : events_) {
      if (event.writes && event.location == location) stores.push_back(&event);
    }
    const auto is_atomic = [&](const Event* event) {
      return !event->reads() || event->rank == get_source_rank(*event) + 1;
    };
    do {
      for (std::size_t i = 0; i < stores.size(); ++i) stores[i]->rank = static_cast<int>(i) + 1;
      final_values_[location] = stores.empty() ? 0 : stores.back()->value;
      if (std::ranges::all_of(stores, is_atomic)) choose_modification_order(location + 1);
    } while (std::ranges::next_permutation(stores).found);
  }

  [[nodiscard]] Outcome compute_outcome() const {
    Outcome outcome;
    for (const Event& event : events_) {
      if (event.reads()) outcome.push_back(get_read_value(event));
    }
    outcome.insert(outcome.end(), final_values_.begin(), final_values_.end());
    return outcome;
  }

  [[nodiscard]] Relation relate(const auto& predicate) const {
    Relation relation;
    for (std::size_t i = 0; i < events_.size(); ++i) {
      for (std::size_t j = 0; j < events_.size(); ++j)
        relation.rows[i] |= predicate(events_[i], events_[j]) ? 1U << j : 0;
    }
    return relation;
  }
  [[nodiscard]] Relation select(const auto& predicate) const {
    return relate([&](const Event& a, const Event& b) { return &a == &b && predicate(a); });
  }

  [[nodiscard]] bool is_consistent() const {
    using enum std::memory_order;
    using Pair = const Event&;
    const auto is_same_location = [](Pair a, Pair b) {
      return a.kind != Instruction::fence && b.kind != Instruction::fence && a.location == b.location;
    };
    const Relation loc = relate(is_same_location);
    const Relation sb = relate([](Pair a, Pair b) { return a.thread == b.thread && &a < &b; });
    const Relation rf = relate([&](Pair a, Pair b) { return b.source == &a - events_.data(); });
    if (!(sb | rf).close().is_irreflexive()) return false;
    const Relation mo = loc & relate([](Pair a, Pair b) { return a.writes && b.writes && a.rank < b.rank; });
    const Relation rb = loc & relate([&](Pair a, Pair b) {
                          return &a != &b && a.reads() && b.writes && get_source_rank(a) < b.rank;
                        });
    const Relation eco = (rf | mo | rb).close();

    const Relation all = select([](Pair) { return true; });
    const Relation fences = select([](Pair a) { return a.kind == Instruction::fence; });
    const Relation releases = select([](Pair a) { return a.get_order() >= release; });
    const Relation acquires =
        select([](Pair a) { return a.get_order() != relaxed && a.get_order() != release; });
    // Only a read-modify-write is both the target and the source of `rf`, so its closure has the release
    // sequences.
    const Relation sw = releases * (all | fences * sb) * rf.close() * (all | sb * fences) * acquires;
    const Relation hb = (sb | sw).close();
    if (!(hb * (all | eco)).is_irreflexive()) return false;

    const Relation sc = select([](Pair a) { return a.get_order() == seq_cst; });
    const Relation sc_fences = sc & fences;
    const Relation sb_elsewhere = sb & relate([&](Pair a, Pair b) { return !is_same_location(a, b); });
    const Relation scb = sb | sb_elsewhere * hb * sb_elsewhere | (hb & loc) | mo | rb;
    const Relation psc =
        (sc | sc_fences * hb) * scb * (sc | hb * sc_fences) | sc_fences * (hb | hb * eco * hb) * sc_fences;
    return psc.close().is_irreflexive();
  }

  std::vector<Event> events_;
  std::array<int, location_count> final_values_{};
};

}  // namespace

std::set<Outcome> list_allowed_outcomes(const Program& program) { return Enumerator(program).outcomes; }

}  // namespace litmus
