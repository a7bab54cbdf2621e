#ifndef ROBUSTNN_CLIENT_CLI_RECORD_H_
#define ROBUSTNN_CLIENT_CLI_RECORD_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace robustnn::cli {

using Numbers = std::vector<double>;
using Names = std::vector<std::string>;
using NamedNumbers = std::map<std::string, double>;

struct DroppedGap {
  uint64_t coordinate = 0;
  // Empty if the coordinate has none.
  std::string name;
  double gap = 0;
};
using DroppedGaps = std::vector<DroppedGap>;

struct JsonObject {
  std::string text;
};

// monostate is a value that does not apply: null in JSON, an empty cell in CSV.
using Value = std::variant<std::monostate, bool, uint64_t, double, std::string, Numbers, Names, NamedNumbers,
                           DroppedGaps, JsonObject>;

struct Field {
  // Outlives the record, as a literal does.
  std::string_view name;
  Value value;
};

// One line of a verb's output, before it is given a format.
using Record = std::vector<Field>;

inline Value ValueIf(bool applies, const Value& value) { return applies ? value : Value(); }

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_RECORD_H_
