#ifndef ROBUSTNN_CLIENT_CLI_RECORD_H_
#define ROBUSTNN_CLIENT_CLI_RECORD_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace robustnn::cli {

// monostate is a value that does not apply: null in JSON, an empty cell in CSV.
using Value = std::variant<std::monostate, bool, uint64_t, double, std::string>;

struct Field {
  // A literal.
  std::string_view name;
  Value value;
};

// One line of a verb's output, before it is given a format.
using Record = std::vector<Field>;

inline Value ValueIf(bool applies, const Value& value) { return applies ? value : Value(); }

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_RECORD_H_
