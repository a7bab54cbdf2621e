#include "client/cpp/json_values.h"

#include <cstdint>
#include <set>
#include <stdexcept>
#include <vector>

#include "core/collection/limits.h"
#include "fmt/format.h"

namespace robustnn::client {
namespace {

// Each level of a filter is at most an object and a list.
constexpr int kMaxDepth = (2 * limits::kFilterDepth) + 2;

// nlohmann's words, without its prefix and without the input, which may be long or hold control characters.
std::string Cause(const Json::exception& error) {
  std::string_view words = error.what();
  words = words.substr(0, words.find("; last read"));
  const size_t dash = words.find(" - ");
  return std::string(words.substr(dash == std::string_view::npos ? words.find(' ') + 1 : dash + 3));
}

}  // namespace

absl::StatusOr<Json> ParseJson(std::string_view text) {
  // nlohmann would take it for the end of the text.
  if (text.find('\0') != std::string_view::npos) return absl::InvalidArgumentError("not JSON: it has a zero byte");
  // Those of each object that is open.
  std::vector<std::set<std::string>> keys;
  const auto check = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > kMaxDepth) throw std::invalid_argument(fmt::format("the JSON nests over {} deep", kMaxDepth));
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event == Json::parse_event_t::key && !keys.back().insert(parsed.get<std::string>()).second) {
      throw std::invalid_argument(fmt::format("{:?} appears twice in one object", parsed.get<std::string>()));
    }
    return true;
  };
  try {
    return Json::parse(text, check);
  } catch (const Json::parse_error& error) {
    return absl::InvalidArgumentError(fmt::format("not JSON at column {}: {}", error.byte, Cause(error)));
  } catch (const Json::exception& error) {
    return absl::InvalidArgumentError(Cause(error));
  } catch (const std::invalid_argument& error) {
    return absl::InvalidArgumentError(error.what());
  }
}

absl::Status MustBe(std::string_view where, std::string_view what, const Json& found) {
  constexpr size_t kShownBytes = 40;
  const std::string text = found.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/true);
  return absl::InvalidArgumentError(fmt::format("{} must be {}, not {}{}", where, what, text.substr(0, kShownBytes),
                                                text.size() > kShownBytes ? "..." : ""));
}

absl::StatusOr<v1::Value> ToScalar(const Json& json, std::string_view where) {
  v1::Value value;
  if (json.is_string()) {
    value.set_string_value(json.get<std::string>());
  } else if (json.is_boolean()) {
    value.set_bool_value(json.get<bool>());
  } else if (json.is_number_float()) {
    value.set_double_value(json.get<double>());
  } else if (json.is_number_unsigned() && json.get<uint64_t>() > INT64_MAX) {
    return MustBe(where, "an integer below 2^63, or else a string", json);
  } else if (json.is_number_integer()) {
    value.set_int_value(json.get<int64_t>());
  } else {
    return MustBe(where, "a string, a number, true or false", json);
  }
  return value;
}

absl::StatusOr<std::string> ToId(const Json& json, std::string_view where) {
  if (json.is_number_integer()) return json.dump();
  if (!json.is_string()) return MustBe(where, "a string or a whole number", json);
  std::string id = json.get<std::string>();
  if (id.empty() || id.size() > limits::kIdBytes) {
    return MustBe(where, fmt::format("1 to {} bytes long", limits::kIdBytes), json);
  }
  return id;
}

}  // namespace robustnn::client
