#ifndef ROBUSTNN_CLIENT_CLI_FLAG_VALUES_H_
#define ROBUSTNN_CLIENT_CLI_FLAG_VALUES_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/printer.h"
#include "robustnn/v1/collections.pb.h"
#include "robustnn/v1/distance.pb.h"
#include "robustnn/v1/vectors.pb.h"

namespace robustnn::cli {

// Rows from `first` up to, but not including, `end`.
struct RowRange {
  size_t first = 0;
  size_t end = std::numeric_limits<size_t>::max();
};

// INVALID_ARGUMENT for a flag whose value is `text`.
absl::Status Expected(std::string_view what, std::string_view text);

// Each of these reads a flag's value, or says what was expected. Ranges that belong to the API, such
// as that of --limit, are left to the server.

// A decimal whole number.
absl::StatusOr<uint32_t> ParseCount(const std::string& text);
absl::StatusOr<uint32_t> ParsePositiveCount(const std::string& text);
// Small enough that adding a row number cannot overflow.
absl::StatusOr<uint64_t> ParseFirstId(const std::string& text);
absl::StatusOr<uint64_t> ParsePosition(const std::string& text);
// Finite and not negative.
absl::StatusOr<double> ParseNumber(const std::string& text);
absl::StatusOr<std::chrono::milliseconds> ParseTimeout(const std::string& seconds);
// Likewise, but 0 is allowed.
absl::StatusOr<std::chrono::milliseconds> ParseSeconds(const std::string& seconds);
// "3" or "5%", as a Distance with only that field set.
absl::StatusOr<v1::Distance> ParseIgnore(const std::string& text);
// "2.5", "inf" or "none", likewise.
absl::StatusOr<v1::Distance> ParseMissingGap(const std::string& text);
// "7" for one row, "7:10" for three, "7:" for all from there.
absl::StatusOr<RowRange> ParseRows(const std::string& text);
// "1,2,1,5". An empty cell is NaN.
absl::StatusOr<std::vector<float>> ParseVector(const std::string& text);
absl::StatusOr<v1::ElementType> ParseElementType(const std::string& text);
absl::StatusOr<v1::Profile> ParseProfile(const std::string& text);
absl::StatusOr<Format> ParseFormat(const std::string& text);
// One character, "tab" or "space".
absl::StatusOr<char> ParseSeparator(const std::string& text);
// An extension such as "fvecs", with or without the dot.
absl::StatusOr<std::string> ParseFileFormat(const std::string& text);
// "28x28" or "32x32x3".
absl::StatusOr<std::vector<uint32_t>> ParseImageShape(const std::string& text);
absl::StatusOr<std::string> ParseUtf8(const std::string& text);
// Not empty, as an unset shell variable would leave it.
absl::StatusOr<std::string> ParsePath(const std::string& text);
// The first line that is not blank, so that the server's list of keys serves here too.
std::string FirstKey(std::string_view lines);
// That of a file, which must have one. No error shows it.
absl::StatusOr<std::string> ReadKeyFile(const std::string& path);

// Whether the axes could be a height, a width and perhaps channels.
bool IsImageShape(const std::vector<uint32_t>& shape);

inline bool IsSparse(const v1::CollectionSettings& settings) {
  return settings.element_type() == v1::ELEMENT_TYPE_SPARSE;
}

// The reverse of ParseIgnore, ParseElementType and ParseProfile.
std::string IgnoreText(const v1::Distance& distance);
std::string ElementTypeText(v1::ElementType type);
std::string ProfileText(v1::Profile profile);

// Settings for printing, with their defaults.
Value ToValue(const v1::PerCoordinate& numbers);
Value ToValue(const google::protobuf::RepeatedPtrField<std::string>& names);
Value ImageShapeOf(const v1::CollectionSettings& settings);
Value BudgetOf(const v1::Distance& distance);
Value MinOverlapOf(const v1::Distance& distance);

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_FLAG_VALUES_H_
