#pragma once

#include <string>

namespace sooner {

/// Returns `text` without a byte-order mark, and with each CRLF or CR replaced by LF.
std::string normalize_newlines(std::string text);

/// Returns the content of the file at `path`, after normalize_newlines. Throws UsageError if the file cannot
/// be read, exceeds 64 MB or is not UTF-8. The message names `file_kind`, such as "config file".
std::string read_text_file(const std::string& path, std::string_view file_kind);

/// Returns `text`, the content of `path`, after normalize_newlines. Throws UsageError with `path`, the line
/// number and `file_kind` if `text` contains invalid UTF-8 or a NUL.
std::string validate_utf8_text(std::string text, const std::string& path, std::string_view file_kind);

}  // namespace sooner
