#ifndef ROBUSTNN_CLIENT_CLI_VALUE_TEXT_H_
#define ROBUSTNN_CLIENT_CLI_VALUE_TEXT_H_

#include <string>

#include "client/cli/record.h"

namespace robustnn::cli {

// For reading: six significant digits, and text with control characters quoted and escaped.
std::string TableText(const Value& value);

// One RFC 4180 cell. Numbers take the shortest form that reads back exactly. Text that a spreadsheet
// would run as a formula gets a leading apostrophe.
std::string CsvText(const Value& value);

// Whether `text` is UTF-8, as JSON and the strings of the API must be.
bool IsUtf8(const std::string& text);

// One JSON object on one line, with the fields in order.
std::string JsonText(const Record& record);

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_VALUE_TEXT_H_
