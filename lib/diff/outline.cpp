#include "lib/diff/outline.hpp"

#include <utility>

#include "lib/runtime/exceptions.hpp"

namespace sooner {
namespace {

using detail::ErasedValue;
using detail::Shape;

class OutlinePrinter final : public detail::Printer {
 public:
  OutlinePrinter(FormatOptions format_options, std::size_t first_index, const ChildVisitor& visit)
      : Printer(format_options), omitted_count_(first_index), visit_(visit) {
    is_raw = true;
  }

  std::size_t begin_compound(Shape shape, const char* /*type_signature*/) override {
    outline = {shape, text};
    return shape == Shape::record || shape == Shape::tuple ? 0 : std::exchange(omitted_count_, 0);
  }
  bool print_child(ErasedValue child, const char* name) override {
    if (omitted_count_ == 0) return visit_(child, name);
    --omitted_count_;
    return true;
  }
  void end_compound(std::size_t /*size*/) override {}

  Outline outline;

 private:
  std::size_t omitted_count_;
  const ChildVisitor& visit_;
};

}  // namespace

Outline visit_children(ErasedValue value, FormatOptions options, std::size_t first_index,
                       const ChildVisitor& visit) {
  OutlinePrinter out(options, first_index, visit);
  try_call([&] { value.print(out, value.object); }, [] {});
  return std::move(out.outline);
}

Outline get_outline(ErasedValue value, FormatOptions options) {
  return visit_children(value, options, 0, [](ErasedValue /*child*/, const char* /*name*/) { return false; });
}

}  // namespace sooner
