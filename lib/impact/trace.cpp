#include "lib/impact/trace.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "lib/symbols/bytes.hpp"

namespace sooner::impact {
namespace {

/// Precedes the text of each access in the log.
struct AccessHeader {
  Hash stamp;
  std::uint32_t size;
  Access::Kind kind;
  bool is_written;
};

}  // namespace

void Trace::record_access(const Access& access) {
  const Hash identity = hash(access.text, static_cast<Hash>(access.kind));
  if (recent_hashes[identity % recent_hashes.size()].exchange(identity) == identity) return;
  const AccessHeader access_header{access.stamp, static_cast<std::uint32_t>(access.text.size()), access.kind,
                                   true};
  const std::uint64_t start = log_size.fetch_add(sizeof access_header + access_header.size);
  if (start + sizeof access_header + access_header.size > log.size()) return;
  access.text.copy(&log[start] + sizeof access_header, access_header.size);
  std::memcpy(&log[start], &access_header, sizeof access_header);
}

std::vector<Access> Trace::get_accesses() const {
  if (log_size > log.size())
    return {{Access::Kind::untracked, "accesses more files than the trace can hold"}};
  std::vector<Access> result;
  for (std::string_view rest(log.data(), log_size); !rest.empty();) {
    const auto access_header = read_unaligned<AccessHeader>(rest);
    rest.remove_prefix(std::min(rest.size(), sizeof access_header));
    if (!access_header.is_written || access_header.size > rest.size())
      return {{Access::Kind::untracked, "exits while one of its threads is still running"}};
    result.push_back({access_header.kind, rest.substr(0, access_header.size), access_header.stamp});
    rest.remove_prefix(access_header.size);
  }
  return result;
}

void Trace::clear(SymbolId symbol_id_count) {
  is_concurrent = false;
  for (std::uint8_t& mark : std::span(executed).first(symbol_id_count)) mark &= by_fork_server;
  if (log_size == 0) return;
  std::fill_n(log.begin(), std::min<std::uint64_t>(log_size.exchange(0), log.size()), '\0');
  for (std::atomic<Hash>& identity : recent_hashes) identity.store(0, std::memory_order_relaxed);
  has_time_zone = false;
}

}  // namespace sooner::impact
