// CHECK_SNAPSHOT.
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "lib/diff/text_diff.hpp"
#include "lib/files/snapshot_paths.hpp"
#include "lib/runtime/check_site.hpp"
#include "lib/runtime/checks.hpp"
#include "lib/runtime/platform.hpp"
#include "lib/runtime/printer.hpp"
#include "lib/runtime/test_context.hpp"

namespace sooner {
namespace {

namespace fs = std::filesystem;

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

/// Removes a byte order mark and the carriage returns before each newline.
std::string normalize_text(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  std::string result;
  for (const char byte : text) {
    while (byte == '\n' && result.ends_with('\r')) result.pop_back();
    result += byte;
  }
  return result;
}

/// Returns the normalized content of `path`, with a final newline. On failure it sets errno.
std::optional<std::string> read_snapshot(const fs::path& path) {
  const File file(std::fopen(path.string().c_str(), "rb"));
  if (!file) return std::nullopt;
  std::string text;
  std::array<char, 4096> buffer{};
  while (std::feof(file.get()) == 0) {
    text.append(buffer.data(), std::fread(buffer.data(), 1, buffer.size(), file.get()));
    if (std::ferror(file.get()) != 0) return std::nullopt;
  }
  return normalize_text(text.ends_with('\n') ? text : text + '\n');
}

/// Replaces `path` in one step, so that a crash or another writer leaves no partial file.
std::error_code write_snapshot(const fs::path& path, std::string_view text) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  if (error) return error;
  const fs::path temporary = path.parent_path() / concat(".sooner-", platform::get_thread_id(), ".tmp");
  File file(std::fopen(temporary.string().c_str(), "wb"));
  if (file && std::fwrite(text.data(), 1, text.size(), file.get()) == text.size() &&
      std::fclose(file.release()) == 0) {
    fs::rename(temporary, path, error);
  } else {
    error.assign(errno, std::generic_category());
  }
  std::error_code ignored;
  if (error) fs::remove(temporary, ignored);
  return error;
}

/// Returns the lines of the failure message, or an empty string if the check passes.
std::string check_snapshot_file(const fs::path& path, const std::string& text) {
  record_event(SnapshotUsed{path.string()});
  const std::optional<std::string> stored = read_snapshot(path);
  const int read_error = errno;
  if (stored == text) return "";
  if (!stored && read_error != ENOENT)
    return concat("\n  Cannot read ", path.string(), ": ", std::strerror(read_error), '.');
  if (get_context_settings().updates_snapshots) {
    if (const std::error_code error = write_snapshot(path, text))
      return concat("\n  Cannot write ", path.string(), ": ", error.message(), '.');
    record_event(NoteAdded{concat(stored ? "Updated " : "Created ", path.string())});
    return "";
  }
  return concat("\n  snapshot: ", path.string(), stored ? "" : " (missing)",
                "\n  line diff (- snapshot, + value):", format_line_diff(stored.value_or(""), text, "    "),
                "\n  If the value is right, run with --update-snapshots.");
}

std::string compare_value(detail::CheckSite site, detail::ErasedValue value) {
  TestContext& context = get_test_context();
  if (!is_per_test(get_current_phase()))
    return "\n  A snapshot belongs to a test, so a one-time hook cannot have one.";
  const std::size_t number = ++context.snapshot_count;
  const FormattedValue formatted = format_value(value, {.limits = ValueLimits::none, .is_multiline = true});
  if (formatted.is_truncated) return "\n  The value has over 256 MiB of text, or over 200 levels.";
  if (formatted.is_unstable && !formatted.string) {
    return concat(
        "\n  value: ", format_value(value, {}).text,
        "\n  It has an address, or an object without a printer. Give its type a printer, or pass a string.");
  }

  const std::string_view test_file = context.work_item->test_case->location.file;
  const std::string_view source_file = test_file.empty() ? get_site_location(site).file : test_file;
  const std::optional<fs::path> directory = find_snapshot_directory(
      source_file, platform::get_executable_path(), platform::get_initial_directory());
  if (!directory)
    return concat(
        "\n  Cannot find ", source_file,
        " from the binary's directory or the working directory. Run the binary where it was compiled.");
  const std::string stem = format_snapshot_stem(source_file, context.work_item->format_name());
  return check_snapshot_file(*directory / format_snapshot_name(stem, number),
                             normalize_text(formatted.get_unquoted() + '\n'));
}

}  // namespace

void detail::OpenCheck::compare_with_snapshot(ErasedValue value) const {
  const std::string details = compare_value(get_site(), value);
  if (details.empty()) return check(holds);
  report_failed_check(get_site(), details);
}

}  // namespace sooner
