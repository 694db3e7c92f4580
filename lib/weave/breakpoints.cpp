#include "lib/weave/breakpoints.hpp"

#include <fmt/format.h>

#include "lib/weave/hooks/hook.hpp"
#include "lib/weave/symbolization.hpp"

namespace sooner::weave {
namespace {

using Kind = Position::Kind;
using Point = Breakpoints::Point;
using Frames = std::vector<const SourceFrame*>;

bool ends_with_component(std::string_view text, std::string_view end, std::string_view separator) {
  return text.ends_with(end) &&
         (text.size() == end.size() || text.substr(0, text.size() - end.size()).ends_with(separator));
}

/// Returns an ID, made of the stack depth and line, for the visit of `point` that `frames` represents.
/// Returns 0 if `frames` does not match the position.
std::size_t compute_visit_id(Point& point, const Frames& frames) {
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const std::size_t visit = (frames.size() - i) << 32 | frames[i]->line;
    if (point.kind == Kind::line ? !ends_with_component(frames[i]->file, point.scope, "/")
                                 : !ends_with_component(frames[i]->function, point.scope, "::"))
      continue;
    point.was_scope_entered = true;
    if (point.kind == Kind::line && frames[i]->line == point.line) return visit;
    // The call may go through the standard library, as one from `lock_guard` to `lock` does.
    for (std::size_t inner = i; point.kind != Kind::line && inner-- > 0;) {
      if (ends_with_component(frames[inner]->function, point.callee, "::")) return visit;
      if (!frames[inner]->is_library_frame()) break;
    }
  }
  return 0;
}

void signal_event(Thread& self, Action action, char& event) {
  Object& object = get_object(&event);
  execution->step(self, {action, &object});
  object.state = 1;
  self.release_to(object.released);
}

void wait_for_event(Thread& self, Action action, char& event) {
  Object& object = get_object(&event);
  execution->step(self, {action, &object, WaitCondition::positive});
  self.acquire(object.released);
}

void stop(Thread& self, Point& point) {
  Object& arrival = get_object(&point.arrival);
  Step& step = execution->step(self, {Action::stop, &arrival});
  step.has_failed = std::exchange(point.is_hit, true);
  if (step.has_failed) return;
  arrival.state = 1;
  self.release_to(arrival.released);
  wait_for_event(self, Action::proceed, point.resumption);
}

Point& get_point(const Hook& self, unsigned index) {
  if (!self) abort_with_error("A breakpoint must be used inside weave::run, weave::sweep or weave::explore.");
  std::deque<Point>& points = Breakpoints::get_current().points;
  return index < points.size() ? points[index] : points.emplace_back();
}

}  // namespace

Breakpoints& Breakpoints::get_current() {
  static auto& instance = *new Breakpoints;
  if (execution->breakpoints == nullptr) instance.points.clear();
  execution->breakpoints = &instance;
  return instance;
}

void Breakpoints::check_thread(Thread& self, const char* function) {
  if (std::ranges::all_of(points, &Point::is_hit)) return;
  Frames frames = symbolize_location(*execution, self.location);
  const SourceFrame called{function != nullptr ? function : "", "", 0};
  if (function != nullptr) frames.insert(frames.begin(), &called);
  // Iterate by index, because another thread may add a breakpoint while this thread is stopped.
  for (std::size_t i = 0; i < points.size(); ++i) {
    Point& point = points[i];
    const std::size_t visit_id = compute_visit_id(point, frames);
    const std::size_t previous_visit_id = std::exchange(point.visits[self.id], visit_id);
    if (!point.is_hit && !point.is_destroyed && visit_id != previous_visit_id &&
        (point.kind == Kind::after_call ? previous_visit_id : visit_id) != 0)
      stop(self, point);
  }
}

std::optional<std::string> Breakpoints::format_unreached_error() const {
  const auto missed = std::ranges::find_if_not(points, &Point::is_hit);
  if (missed == points.end()) return std::nullopt;
  if (missed->kind == Kind::line) {
    return fmt::format(
        "No thread reached the breakpoint line(\"{}\", {}). {}", missed->scope, missed->line,
        missed->was_scope_entered
            ? "That line did not run, or it accesses no shared memory and calls nothing instrumented."
            : "No code from a file of that name ran. Is it compiled with -g?");
  }
  return fmt::format("No thread reached the breakpoint {}(\"{}\", \"{}\"). {}",
                     missed->kind == Kind::before_call ? "before_call" : "after_call", missed->scope,
                     missed->callee,
                     missed->was_scope_entered ? fmt::format("{} ran, but made no such call.", missed->scope)
                                               : fmt::format("No function named {} ran.", missed->scope));
}

Breakpoint::Breakpoint(Position position) {
  const Hook self;
  Point& point = get_point(self, UINT32_MAX);
  index_ = static_cast<unsigned>(execution->breakpoints->points.size() - 1);
  point.kind = position.kind;
  point.scope = position.scope;
  point.callee = position.callee;
  point.line = position.line;
}

Breakpoint::~Breakpoint() {
  const Hook self;
  Point& point = get_point(self, index_);
  point.is_destroyed = true;
  if (get_object(&point.resumption).state == 0) signal_event(*self, Action::resume, point.resumption);
}

void Breakpoint::await() const {
  const Hook self;
  Point& point = get_point(self, index_);
  wait_for_event(*self, Action::await, point.arrival);
}

void Breakpoint::resume() const {
  const Hook self;
  Point& point = get_point(self, index_);
  signal_event(*self, Action::resume, point.resumption);
}

}  // namespace sooner::weave
