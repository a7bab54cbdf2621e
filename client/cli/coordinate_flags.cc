#include "client/cli/coordinate_flags.h"

#include <cmath>
#include <filesystem>
#include <set>
#include <string_view>
#include <system_error>

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"
#include "client/cli/flag_values.h"
#include "client/cli/progress.h"
#include "client/cli/value_text.h"
#include "client/files/coordinate_file.h"
#include "client/files/text_rows.h"
#include "core/runtime/status_macros.h"
#include "fmt/format.h"

namespace robustnn::cli {
namespace {

// Text that cannot be a list counts as a path, so that a mistyped one is reported as a missing file.
bool IsPath(const std::string& text) {
  std::error_code unreadable;
  double number = 0;
  return std::filesystem::exists(text, unreadable) ||
         (!text.empty() && text.find_first_of(",=") == std::string::npos && !absl::SimpleAtod(text, &number));
}

absl::StatusOr<files::CoordinateNumbers> ParseNumberList(const std::string& text) {
  const bool named = text.find('=') != std::string::npos;
  files::CoordinateNumbers numbers;
  for (const std::string& item : files::SplitCells(text, ',')) {
    const size_t equals = item.rfind('=');
    const std::string number = equals == std::string::npos ? item : item.substr(equals + 1);
    if (named == (equals == std::string::npos) || !absl::SimpleAtod(number, &numbers.values.emplace_back())) {
      return Expected(named ? "NAME=VALUE, with a decimal point" : "numbers separated by commas, with a decimal point",
                      item);
    }
    if (!named) continue;
    const std::vector<std::string> name = files::SplitCells(item.substr(0, equals), '\n');
    if (name.size() != 1) return Expected("NAME=VALUE", item);
    numbers.names.push_back(name.front());
  }
  if (numbers.values.empty()) return Expected("a file, numbers separated by commas, or NAME=VALUE,...", text);
  return numbers;
}

absl::Status CheckUtf8(const std::vector<std::string>& names) {
  for (const std::string& name : names) RETURN_IF_ERROR(ParseUtf8(name).status());
  return absl::OkStatus();
}

absl::Status NameValues(const std::vector<std::string>& names, v1::PerCoordinate& numbers) {
  RETURN_IF_ERROR(CheckUtf8(names));
  for (int i = 0; i < numbers.values_size(); ++i) {
    if (!numbers.mutable_named()->insert({names[i], numbers.values(i)}).second) {
      return absl::InvalidArgumentError(fmt::format("the coordinate {:?} is given twice", names[i]));
    }
  }
  numbers.clear_values();
  return absl::OkStatus();
}

bool Reorders(const std::vector<std::string>& header, const google::protobuf::RepeatedPtrField<std::string>& names) {
  const std::set<std::string_view> known(names.begin(), names.end());
  return !absl::c_equal(header, names) &&
         absl::c_any_of(header, [&](const std::string& cell) { return known.contains(cell); });
}

}  // namespace

absl::StatusOr<PerCoordinateFlag> ParsePerCoordinate(const std::string& text) {
  ASSIGN_OR_RETURN(const auto read, IsPath(text) ? files::ReadCoordinateNumbers(text) : ParseNumberList(text));
  if (!read.heading.empty()) Note(fmt::format("{}: took {} as a heading.", text, TableText(read.heading)));
  PerCoordinateFlag flag;
  flag.numbers.mutable_values()->Assign(read.values.begin(), read.values.end());
  if (!read.names.empty()) {
    RETURN_IF_ERROR(NameValues(read.names, flag.numbers));
  } else if (read.heading.size() == read.values.size()) {
    flag.header = read.heading;
  }
  return flag;
}

absl::StatusOr<client::Ratings> ParseNamedValues(const std::string& text) {
  if (text.find('=') == std::string::npos) return Expected("NAME=VALUE,...", text);
  ASSIGN_OR_RETURN(const files::CoordinateNumbers list, ParseNumberList(text));
  RETURN_IF_ERROR(CheckUtf8(list.names));
  client::Ratings values;
  for (size_t i = 0; i < list.names.size(); ++i) {
    const auto value = static_cast<float>(list.values[i]);
    if (std::isnan(value) || std::isinf(value) != std::isinf(list.values[i])) {
      return Expected(fmt::format("a number within the range of float32 for {:?}", list.names[i]),
                      fmt::to_string(list.values[i]));
    }
    if (!values.emplace(list.names[i], value).second)
      return absl::InvalidArgumentError(fmt::format("{:?} is given twice", list.names[i]));
  }
  return values;
}

absl::StatusOr<std::vector<std::string>> ParseNameList(const std::string& text) {
  std::vector<std::string> names = files::SplitCells(text, ',');
  if (names.empty()) return Expected("names separated by commas", text);
  RETURN_IF_ERROR(CheckUtf8(names));
  return names;
}

absl::StatusOr<std::vector<std::string>> ParseNames(const std::string& text) {
  if (!IsPath(text)) return ParseNameList(text);
  ASSIGN_OR_RETURN(std::vector<std::string> names, files::ReadCoordinateNames(text));
  RETURN_IF_ERROR(CheckUtf8(names));
  return names;
}

absl::StatusOr<files::KnownCoordinates> CoordinatesOf(const client::Client& client, const std::string& collection) {
  const absl::StatusOr<v1::Collection> state = client.DescribeCollection(collection);
  if (absl::IsNotFound(state.status())) return files::KnownCoordinates();
  RETURN_IF_ERROR(state.status());
  const auto& names = state->settings().coordinate_names();
  return files::KnownCoordinates{.dimension = state->settings().dimension(), .names = {names.begin(), names.end()}};
}

absl::Status FollowHeaders(const Headers& headers, const client::Client& client, const std::string& collection,
                           const google::protobuf::RepeatedPtrField<std::string>& new_names, v1::Distance& distance) {
  if (headers.costs.empty() && headers.weights.empty()) return absl::OkStatus();
  auto names = new_names;
  if (names.empty()) {
    ASSIGN_OR_RETURN(const files::KnownCoordinates known, CoordinatesOf(client, collection));
    names.Assign(known.names.begin(), known.names.end());
  }
  if (Reorders(headers.costs, names)) RETURN_IF_ERROR(NameValues(headers.costs, *distance.mutable_costs()));
  if (Reorders(headers.weights, names)) RETURN_IF_ERROR(NameValues(headers.weights, *distance.mutable_weights()));
  return absl::OkStatus();
}

}  // namespace robustnn::cli
