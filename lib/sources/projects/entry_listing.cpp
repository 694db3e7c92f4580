#include "lib/sources/projects/entry_listing.hpp"

#include <list>
#include <map>

#include "lib/process/message_socket.hpp"
#include "lib/sources/projects/entry_process.hpp"

namespace sooner {
namespace {

using namespace std::chrono_literals;

constexpr Duration listing_timeout = 10s;
constexpr std::size_t max_listing_size = 256 << 20;

class ListingProcess {
 public:
  ListingProcess(const Entry& entry, EntryListing& listing, Duration timeout)
      : entry_(entry),
        listing_(listing),
        deadline_(get_steady_time() + timeout),
        process_(entry, {.make_call = std::bind_front(&Driver::make_list_call, listing.driver),
                         .is_sandboxed = true}) {}

  [[nodiscard]] const EntryProcess& get_process() const { return process_; }

  /// Returns whether the process is over. Unless it has given a listing with a test to run, the entry remains
  /// one test.
  bool poll() {
    const std::optional<int> wait_status = process_.poll();
    for (std::string bytes = process_.read_report(); !bytes.empty(); bytes = process_.read_report())
      text_ += bytes;
    if (!wait_status) return get_steady_time() > deadline_ || text_.size() > max_listing_size;
    auto tests = listing_.driver->parse_listing(make_call_context(entry_), text_, *wait_status);
    if (tests && !std::ranges::all_of(*tests, &ListedTest::is_disabled))
      listing_.tests = std::make_shared<const std::vector<ListedTest>>(std::move(*tests));
    return true;
  }

 private:
  const Entry& entry_;
  EntryListing& listing_;
  const Duration deadline_;
  EntryProcess process_;
  std::string text_;
};

/// Whether the verdict of `entry` follows from those of its tests, and not from the text of its output.
bool may_split(const Entry& entry) {
  return !entry.is_disabled && entry.verdict_rules.uses_only_exit_code() && !entry.timeout.after_match;
}

void run_listings(std::span<const std::pair<const Entry*, EntryListing*>> requests, Duration timeout,
                  std::size_t job_count) {
  std::list<ListingProcess> processes;
  while (!requests.empty() || !processes.empty()) {
    for (; !requests.empty() && processes.size() < job_count; requests = requests.subspan(1))
      processes.emplace_back(*requests.front().first, *requests.front().second, timeout);
    std::vector<int> descriptors;
    for (const ListingProcess& process : processes) process.get_process().list_descriptors(descriptors);
    MessageSocket::wait_for_any({}, 10ms, descriptors);
    processes.remove_if([](ListingProcess& process) { return process.poll(); });
  }
}

}  // namespace

std::vector<EntryListing> list_entry_tests(std::span<const Entry* const> entries,
                                           const WorkerSettings& settings, std::size_t job_count) {
  std::vector<EntryListing> listings(entries.size());
  std::map<std::string_view, const Driver*> drivers_by_path;
  using CommandKey =
      std::tuple<const std::vector<std::string>&, const std::string&, const std::vector<std::string>&>;
  std::map<CommandKey, const EntryListing*> listings_by_command;
  std::vector<std::pair<const Entry*, EntryListing*>> requests;
  std::vector<std::pair<EntryListing*, const EntryListing*>> copies;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const Entry& entry = *entries[index];
    const Command& command = entry.command;
    if (!entry.error.empty() || command.arguments.empty()) continue;
    const auto [driver, is_new_path] = drivers_by_path.try_emplace(command.arguments.front());
    if (is_new_path) driver->second = find_driver(command.arguments.front());
    listings[index].driver = driver->second;
    if (driver->second == nullptr || !may_split(entry) || !driver->second->supports(make_call_context(entry)))
      continue;
    const auto [first, is_new_command] = listings_by_command.try_emplace(
        {command.arguments, command.working_directory, command.environment_variables}, &listings[index]);
    if (is_new_command) {
      requests.emplace_back(&entry, &listings[index]);
    } else {
      copies.emplace_back(&listings[index], first->second);
    }
  }
  run_listings(requests, std::max(listing_timeout, settings.scale_timeout(listing_timeout)), job_count);
  for (const auto& [copy, original] : copies) *copy = *original;
  return listings;
}

}  // namespace sooner
