#include "lib/sources/server/protocol.hpp"

#include <absl/container/flat_hash_map.h>

namespace sooner {

Listing make_listing(const TestCatalog& catalog) {
  Listing listing;
  absl::flat_hash_map<const TestMetadata*, std::uint32_t> metadata_indexes;
  absl::flat_hash_map<const SharedFixture*, std::uint32_t> fixture_indexes;
  for (const TestInfo& test : catalog.tests) {
    listing.is_serial_by_default = test.get_program()->is_serial_by_default;
    if (test.row > 0 || test.is_filtered_out) continue;
    const auto [entry, is_new] = metadata_indexes.try_emplace(test.metadata, listing.metadata.size());
    if (is_new) listing.metadata.push_back(*test.metadata);
    const std::uint32_t fixture_index =
        fixture_indexes.try_emplace(test.shared_fixture, fixture_indexes.size()).first->second;
    listing.entries.push_back({*test.declaration, entry->second, test.index_in_program,
                               test.shared_fixture != nullptr ? test.shared_fixture->name : "", fixture_index,
                               test.is_external});
  }
  return listing;
}

void add_listed_tests(const Listing& listing, const TestOrigin& origin, TestCatalog& catalog) {
  const std::string& prefix = origin.program->name_prefix;
  std::map<std::uint32_t, const SharedFixture*> fixtures;
  for (const Listing::Entry& entry : listing.entries) {
    // Starting the program is a one-time set-up too, so each of its tests has a shared fixture.
    const SharedFixture*& fixture = fixtures[entry.fixture_index];
    if (fixture == nullptr)
      fixture = &catalog.shared_fixtures.emplace_back(copy_to_arena(concat(prefix, entry.fixture_name)));
    TestDeclaration& declaration = catalog.declarations.emplace_back(entry.declaration);
    declaration.name = copy_to_arena(concat(prefix, declaration.name));
    declaration.suite_name_size += prefix.size();
    catalog.add_rows({.declaration = &declaration,
                      .metadata = &listing.metadata.at(entry.metadata_index),
                      .origin = &origin,
                      .shared_fixture = fixture,
                      .index_in_program = entry.index_in_program,
                      .is_external = entry.is_external});
  }
}

}  // namespace sooner
