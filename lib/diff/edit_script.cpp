#include "lib/diff/edit_script.hpp"

#include <algorithm>

namespace sooner {
namespace {

using Hashes = std::vector<std::uint64_t>;

/// Appends `edit`, or joins it to the last edit if no equal element lies between them.
void append_edit(std::vector<Edit>& edits, const Edit& edit) {
  if (edit.left_begin == edit.left_end && edit.right_begin == edit.right_end) return;
  if (!edits.empty() && edits.back().left_end == edit.left_begin &&
      edits.back().right_end == edit.right_begin) {
    edits.back().left_end = edit.left_end;
    edits.back().right_end = edit.right_end;
  } else {
    edits.push_back(edit);
  }
}

std::size_t count_changed_elements(const std::vector<Edit>& edits) {
  std::size_t count = 0;
  for (const Edit& edit : edits)
    count += std::max(edit.left_end - edit.left_begin, edit.right_end - edit.right_begin);
  return count;
}

std::vector<Edit> compare_by_index(const Hashes& left, const Hashes& right) {
  std::vector<Edit> edits;
  const std::size_t common_size = std::min(left.size(), right.size());
  for (std::size_t index = 0; index < common_size; ++index) {
    if (left[index] != right[index]) append_edit(edits, {index, index + 1, index, index + 1});
  }
  append_edit(edits, {common_size, left.size(), common_size, right.size()});
  return edits;
}

/// The greedy search along diagonals of Myers and Ukkonen, in which a replacement is one step too.
std::vector<Edit> align(const Hashes& left, const Hashes& right) {
  struct Point {
    std::size_t left;
    std::size_t right;
    /// The index in `points` of the point that one step and then equal elements lead here from.
    std::size_t previous;
    Edit step;
  };
  constexpr std::size_t max_step_count = 300;
  std::size_t remaining_work = 4 * (left.size() + right.size()) + 1'000'000;
  std::vector<Point> points;
  const auto add_point = [&](std::size_t previous, Edit step) {
    Point point{step.left_end, step.right_end, previous, step};
    while (point.left < left.size() && point.right < right.size() && left[point.left] == right[point.right] &&
           remaining_work > 0) {
      ++point.left;
      ++point.right;
      --remaining_work;
    }
    points.push_back(point);
  };

  // Round n has a point for each of 2n + 1 diagonals, from index n * n on.
  add_point(0, {0, 0, 0, 0});
  std::size_t best = 0;
  const auto get_progress = [&](std::size_t index) { return points[index].left + points[index].right; };
  for (std::size_t round = 1;
       round <= max_step_count && remaining_work > 0 && get_progress(best) < left.size() + right.size();
       ++round) {
    for (std::size_t diagonal = 0; diagonal <= 2 * round; ++diagonal) {
      std::size_t previous = 0;
      Edit step{0, 0, 0, 0};
      // The three kinds of step are an insertion, a replacement and a deletion.
      for (std::size_t kind = 0; kind < 3; ++kind) {
        if (diagonal < kind || diagonal - kind > 2 * round - 2) continue;
        const std::size_t index = (round - 1) * (round - 1) + diagonal - kind;
        const Point& from = points[index];
        const Edit next{from.left, from.left + (kind > 0 ? 1 : 0), from.right,
                        from.right + (kind < 2 ? 1 : 0)};
        const bool is_reached = index == 0 || get_progress(index) > 0;
        if (!is_reached || next.left_end > left.size() || next.right_end > right.size() ||
            next.left_end + next.right_end <= step.left_end + step.right_end)
          continue;
        previous = index;
        step = next;
      }
      if (step.left_end + step.right_end == 0) {
        points.push_back({});
        continue;
      }
      add_point(previous, step);
      if (get_progress(points.size() - 1) > get_progress(best)) best = points.size() - 1;
    }
  }

  std::vector<Edit> steps{{points[best].left, left.size(), points[best].right, right.size()}};
  for (std::size_t index = best; index != 0; index = points[index].previous)
    steps.push_back(points[index].step);
  std::vector<Edit> edits;
  for (std::size_t count = steps.size(); count > 0; --count) append_edit(edits, steps[count - 1]);
  return edits;
}

}  // namespace

std::vector<Edit> compute_edits(const Hashes& left, const Hashes& right) {
  std::vector<Edit> by_index = compare_by_index(left, right);
  if (count_changed_elements(by_index) <= 1) return by_index;
  std::vector<Edit> aligned = align(left, right);
  return count_changed_elements(aligned) < count_changed_elements(by_index) ? std::move(aligned)
                                                                            : std::move(by_index);
}

}  // namespace sooner
