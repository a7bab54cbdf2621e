#include "core/distance/coordinate_names.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "core/runtime/refusal.h"

namespace robustnn {
namespace {

bool AllDigits(const std::string& text) { return std::ranges::all_of(text, absl::ascii_isdigit); }

}  // namespace

absl::StatusOr<CoordinateNames> CoordinateNames::Create(size_t dimension, std::span<const std::string> names) {
  if (!names.empty() && names.size() != dimension) {
    return Invalid("coordinate_names has {} names, but the dimension is {}", names.size(), dimension);
  }
  CoordinateNames result(dimension);
  for (const std::string& name : names) {
    if (AllDigits(name) || name.size() > kLongestName) {
      return Invalid("coordinate_names has {}; a name must have 1 to {} bytes, not all of them digits", Quoted(name),
                     kLongestName);
    }
    if (!result.numbers_.emplace(name, result.numbers_.size()).second) {
      return Invalid("coordinate_names has {} twice", Quoted(name));
    }
  }
  return result;
}

absl::StatusOr<uint32_t> CoordinateNames::Find(std::string_view field, const std::string& name) const {
  if (const auto found = numbers_.find(name); found != numbers_.end()) return found->second;
  uint32_t number = 0;
  if (AllDigits(name) && absl::SimpleAtoi(name, &number) && number < dimension_) return number;
  return Invalid("{} has the unknown coordinate {}; use {}a number from 0 to {}", field, Quoted(name),
                 numbers_.empty() ? "" : "one of the collection's coordinate names or ", dimension_ - 1);
}

}  // namespace robustnn
