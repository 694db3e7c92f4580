// CSV parsing and quoting, implemented with libcsv and zlib.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace sooner {

using CsvRowCallback = std::function<void(const std::vector<std::string>& fields, char delimiter)>;

/// Calls `on_row` for each nonempty row of the file at `path`, which may be gzipped. The delimiter is the
/// first comma, semicolon, tab or vertical bar in the file. Throws UsageError if the file cannot be read, and
/// with the line number if a row is malformed or `on_row` throws std::invalid_argument.
void for_each_csv_row(const std::string& path, const CsvRowCallback& on_row);

/// Returns `text` as a CSV field, quoted if it contains a comma, a quote or a newline.
std::string quote_csv_field(const std::string& text);

}  // namespace sooner
