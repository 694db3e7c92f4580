#include "lib/history/csv.hpp"

#include <csv.h>
#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <memory>

#include "lib/runner/errors.hpp"
#include "lib/runner/text_file.hpp"

namespace sooner {
namespace {

using Row = std::vector<std::string>;

/// Returns the contents of `path`, decompressed if the file is gzipped. Throws UsageError if reading fails.
std::string read_decompressed_file(const std::string& path) {
  constexpr std::size_t max_file_size = 1 << 30;
  constexpr unsigned chunk_size = 1 << 20;
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file) throw UsageError(fmt::format("cannot read {}: {}.", path, std::strerror(errno)));
  const auto check_size = [&](std::uintmax_t size) {
    if (size > max_file_size) throw UsageError(fmt::format("{} is larger than the limit of 1 GB.", path));
  };
  if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored))
    check_size(std::filesystem::file_size(path));
  std::string text;
  for (int read_size = 1; read_size > 0;) {
    const std::size_t offset = text.size();
    text.resize(offset + chunk_size);
    read_size = gzread(file.get(), &text[offset], chunk_size);
    text.resize(offset + std::max(read_size, 0));
    check_size(text.size());
    // The caller rejects a NUL byte, so the rest of a binary file need not be read.
    if (text.find('\0', offset) != std::string::npos) break;
  }
  int error = Z_OK;
  const char* message = gzerror(file.get(), &error);
  if (error != Z_OK) throw UsageError(fmt::format("cannot read {}.", message));
  return text;
}

struct CsvParser : csv_parser {
  CsvParser() : csv_parser() { csv_init(this, CSV_STRICT | CSV_STRICT_FINI); }
  CsvParser(const CsvParser&) = delete;
  ~CsvParser() { csv_free(this); }

  Row row;
  bool is_row_complete = false;
};

}  // namespace

void for_each_csv_row(const std::string& path, const CsvRowCallback& on_row) {
  constexpr std::size_t max_row_size = 4 << 20;
  std::string text = validate_utf8_text(read_decompressed_file(path), path, "file") + '\n';
  CsvParser parser;
  if (const std::size_t delimiter_index = text.find_first_of(",;\t|"); delimiter_index != std::string::npos)
    csv_set_delim(&parser, text[delimiter_index]);
  // Excel's first line "sep=;" only names the delimiter. Its newline is preserved, so that line numbers stay
  // correct.
  if (text.starts_with("sep=") && text.find('\n') == 5) text.erase(0, 5);
  const auto on_field = [](void* data, std::size_t size, void* context) {
    static_cast<CsvParser*>(context)->row.emplace_back(size > 0 ? static_cast<char*>(data) : "", size);
  };
  const auto on_row_end = [](int /*character*/, void* context) {
    static_cast<CsvParser*>(context)->is_row_complete = true;
  };

  std::size_t row_line = 1;
  std::size_t row_begin = 0;
  try {
    for (std::size_t begin = 0, end = 0, line = 1; begin < text.size(); begin = end, ++line) {
      end = text.find('\n', begin) + 1;
      if (end - row_begin > max_row_size)
        throw std::invalid_argument("the row is larger than the limit of 4 MB, or a quote is never closed");
      const std::size_t parsed_size =
          csv_parse(&parser, &text[begin], end - begin, on_field, on_row_end, &parser);
      if (parsed_size != end - begin) {
        throw std::invalid_argument("a field has a quote in an invalid position");
      }
      if (parser.is_row_complete) {
        parser.is_row_complete = false;
        if (!std::ranges::all_of(parser.row, &std::string::empty))
          on_row(parser.row, static_cast<char>(csv_get_delim(&parser)));
        parser.row.clear();
        row_line = line + 1;
        row_begin = end;
      } else if (line == row_line && text.find_first_not_of(" \t", begin) == end - 1) {
        ++row_line;
        row_begin = end;
      }
    }
    if (csv_fini(&parser, nullptr, nullptr, nullptr) != 0)
      throw std::invalid_argument("a quote is never closed");
  } catch (const std::invalid_argument& error) {
    throw UsageError(fmt::format("{}:{}: {}.", path, row_line, error.what()));
  }
}

std::string quote_csv_field(const std::string& text) {
  if (text.find_first_of(",\"\n") == std::string::npos) return text;
  std::string quoted(2 * text.size() + 2, '\0');
  quoted.resize(csv_write(quoted.data(), quoted.size(), text.data(), text.size()));
  return quoted;
}

}  // namespace sooner
