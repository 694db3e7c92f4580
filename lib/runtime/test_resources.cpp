#include "lib/runtime/test_resources.hpp"

#include "lib/runtime/check_site.hpp"
#include "lib/runtime/printer.hpp"

namespace sooner {
namespace {

void add_signature_item(std::string_view id, std::string value) {
  constexpr std::size_t max_item_count = 1000;
  constexpr std::size_t max_id_size = 200;
  // An item from a hook would make all the tests of a fixture look similar.
  if (get_current_phase() != Phase::body) return;
  Parameter item{escape_to_single_line(id.substr(0, max_id_size)), std::move(value)};
  TestContext& context = get_test_context();
  const std::lock_guard lock(context.mutex);
  context.has_test_resources = true;
  if (context.signature_items.size() < max_item_count && context.signature_items.insert(item).second)
    record_event(SignatureItemRecorded{item.id, item.value});
}

}  // namespace

void detail::record_signature_item(StringRef id, ErasedValue value) {
  add_signature_item(to_view(id), format_label(format_value(value, {})).value_or("?"));
}

void record_read(detail::StringRef id) { add_signature_item(to_view(id), "(read)"); }

void release_test_resources() {
  TestContext& context = get_test_context();
  if (!context.has_test_resources) return;
  release_temp_directory(TempDirectoryScope::test, false);
  const std::lock_guard lock(context.mutex);
  context.signature_items.clear();
  context.has_test_resources = false;
}

}  // namespace sooner
