#ifndef ROBUSTNN_CLIENT_CLI_VALUE_TEXT_H_
#define ROBUSTNN_CLIENT_CLI_VALUE_TEXT_H_

#include <string>

#include "client/cli/record.h"

namespace robustnn::cli {

// Unescaped, with numbers in full and a list as a flag would give it: "1,2", "a,b" or "a=1,b=2".
std::string PlainText(const Value& value);

// For reading: six significant digits, text with control characters quoted and escaped, and only the
// start of a long list of settings.
std::string TableText(const Value& value);

// One RFC 4180 cell. Numbers take the shortest form that reads back exactly. Text that a spreadsheet
// would run as a formula gets a leading apostrophe.
std::string CsvText(const Value& value);

// One JSON object on one line, with the fields in order. JSON has no infinite number, so that is the
// string "Infinity" or "-Infinity", as in protobuf's JSON.
std::string JsonText(const Record& record);

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_VALUE_TEXT_H_
