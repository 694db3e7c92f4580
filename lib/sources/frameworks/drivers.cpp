#include "lib/sources/frameworks/drivers.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <set>

namespace sooner {

bool contains_text(const ElfFile& binary, std::string_view text) {
  return std::ranges::any_of(std::array{".dynstr", ".rodata", ".strtab"}, [&](const char* name) {
    const ElfFile::Section* const section = binary.find_section_by_name(name);
    return section != nullptr && !section->bytes.empty() &&
           memmem(section->bytes.data(), section->bytes.size(), text.data(), text.size()) != nullptr;
  });
}

std::string get_variable(const CallContext& context, const std::string& name) {
  for (const std::string& variable : context.environment_variables | std::views::reverse) {
    if (variable == name) return {};
    if (variable.starts_with(name + '=')) return variable.substr(name.size() + 1);
  }
  return get_environment_variable(name.c_str());
}

bool are_keys_exclusive(std::span<const ListedTest> tests, std::span<const std::size_t> indexes,
                        std::string (*get_key)(const ListedTest&)) {
  std::set<std::string> keys;
  for (const std::size_t index : indexes) keys.insert(get_key(tests[index]));
  const auto is_selected = [&](const ListedTest& test) {
    return !test.is_disabled && keys.contains(get_key(test));
  };
  return std::cmp_equal(std::ranges::count_if(tests, is_selected), indexes.size());
}

const Driver* find_driver(const std::string& path) try {
  const ElfFile binary(path);
  // sooner's own flags and output replace those of an adapted framework.
  if (binary.find_section_by_name("sooner_text") != nullptr) return nullptr;
  std::vector<const Driver*> drivers{&get_googletest_driver(), &get_catch2_v2_driver(),
                                     &get_catch2_v3_driver(), &get_doctest_driver(),
                                     &get_boost_test_driver()};
  std::erase_if(drivers, [&](const Driver* driver) { return !driver->recognizes(binary); });
  return drivers.size() == 1 ? drivers.front() : nullptr;
} catch (const std::runtime_error&) {
  return nullptr;
}

}  // namespace sooner
