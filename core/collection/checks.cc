#include "core/collection/checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "core/collection/limits.h"
#include "core/runtime/status_macros.h"

namespace robustnn {
namespace {

template <class... Arguments>
absl::Status Invalid(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  return absl::InvalidArgumentError(fmt::format(format, std::forward<Arguments>(arguments)...));
}

absl::Status CheckRange(std::string_view field, size_t value, size_t lowest, size_t highest) {
  if (value >= lowest && value <= highest) return absl::OkStatus();
  return Invalid("{} is {}; it must be from {} to {}", field, value, lowest, highest);
}

absl::Status CheckNotNegative(std::string_view field, double value) {
  if (std::isfinite(value) && value >= 0) return absl::OkStatus();
  return Invalid("{} is {}; it must be finite and at least 0", field, value);
}

bool AreFinite(std::span<const float> values) {
  unsigned finite = 0;
  for (const float value : values) finite += std::abs(value) <= std::numeric_limits<float>::max() ? 1 : 0;
  return finite == values.size();
}

// `name(row)` says which vector is meant. Their values must suit `type`.
absl::Status CheckVectors(VectorsView vectors, size_t dimension, ElementType type, const auto& name) {
  if (vectors.dimension != dimension) {
    return Invalid("{} has dimension {}, but the collection's dimension is {}", name(0), vectors.dimension, dimension);
  }
  if (vectors.type == ElementType::kUint8) return absl::OkStatus();
  const auto fits = type == ElementType::kUint8 ? AreBytes : AreFinite;
  std::vector<float> values(dimension);
  for (size_t row = 0; row < vectors.count; ++row) {
    vectors.CopyRow(row, values.data());
    if (fits(values)) continue;
    const auto misfit = std::ranges::find_if(values, [&](float value) { return !fits({&value, 1}); });
    return Invalid(
        "{} has the value {} at coordinate {}; {}", name(row), *misfit, misfit - values.begin(),
        type == ElementType::kUint8 ? "a uint8 collection holds whole numbers from 0 to 255" : "values must be finite");
  }
  return absl::OkStatus();
}

absl::Status CheckEffort(const Effort& effort) {
  RETURN_IF_ERROR(CheckRange("embedding_width", effort.embedding_width, 1, limits::kWidth));
  RETURN_IF_ERROR(CheckRange("walk_width", effort.walk_width, 0, limits::kWidth));
  if (effort.embeddings == 0 && effort.walk_width == 0) {
    return Invalid("embeddings and walk_width are both 0, which leaves nothing to search");
  }
  RETURN_IF_ERROR(CheckNotNegative("walk_margin", effort.walk_margin));
  return CheckNotNegative("stop_distance", effort.stop_distance.value_or(0));
}

absl::Status CheckOptions(const SearchOptions& options) {
  RETURN_IF_ERROR(CheckRange("limit", options.limit, 1, limits::kLimit));
  if ((options.recall ? 1 : 0) + (options.exact ? 1 : 0) + (options.effort ? 1 : 0) > 1) {
    return Invalid("recall, exact and effort each decide how hard to search; set at most one of them");
  }
  if (const double recall = options.recall.value_or(1); std::isnan(recall) || recall <= 0 || recall > 1) {
    return Invalid("recall is {}; it must be above 0 and at most 1", recall);
  }
  return options.effort ? CheckEffort(*options.effort) : absl::OkStatus();
}

}  // namespace

std::string Quoted(std::string_view text) {
  constexpr size_t kShown = 64;
  return fmt::format("\"{}\"{}", absl::CEscape(std::string(text.substr(0, kShown))), text.size() > kShown ? "..." : "");
}

absl::Status CheckName(std::string_view name) {
  const auto allowed = [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '.'; };
  if (!name.empty() && name.size() <= limits::kNameBytes && absl::ascii_isalnum(name[0]) &&
      std::ranges::all_of(name, allowed)) {
    return absl::OkStatus();
  }
  return Invalid(
      "the collection name {} must be 1 to {} letters, digits, '_', '-' or '.', starting with a letter or digit",
      Quoted(name), limits::kNameBytes);
}

absl::Status CheckSettings(const CollectionSettings& settings) {
  RETURN_IF_ERROR(CheckRange("dimension", settings.dimension, 1, limits::kDimension));
  if (settings.delta > 0 && settings.delta <= limits::kDelta)
    return Resolve(settings.distance, settings.dimension).status();
  return Invalid("delta is {}; it must be above 0 and at most {}", settings.delta, limits::kDelta);
}

absl::Status CheckPoints(std::span<const std::string> ids, VectorsView vectors, const CollectionSettings& settings) {
  if (ids.size() != vectors.count) return Invalid("the batch has {} ids but {} vectors", ids.size(), vectors.count);
  if (ids.empty()) return Invalid("the batch has no points");
  for (size_t row = 0; row < ids.size(); ++row) {
    if (ids[row].empty() || ids[row].size() > limits::kIdBytes) {
      return Invalid("the id of point {} has {} bytes; it must have 1 to {}", row, ids[row].size(), limits::kIdBytes);
    }
  }
  return CheckVectors(vectors, settings.dimension, settings.element_type,
                      [&](size_t row) { return "point " + Quoted(ids[row]); });
}

absl::Status CheckSearch(VectorsView queries, const SearchOptions& options, size_t dimension) {
  RETURN_IF_ERROR(CheckOptions(options));
  if (queries.count == 0) return Invalid("there are no queries");
  if (queries.count * options.limit > limits::kBatchResults) {
    return Invalid("{} queries with limit {} ask for more than {} results; split the batch", queries.count,
                   options.limit, limits::kBatchResults);
  }
  return CheckVectors(queries, dimension, ElementType::kFloat32, [&](size_t row) {
    return queries.count == 1 ? std::string("the query") : fmt::format("query {}", row);
  });
}

absl::Status CheckTune(VectorsView queries, const SearchOptions& options, size_t dimension) {
  if (options.exact || options.effort) return Invalid("tuning chooses the effort itself; leave exact and effort unset");
  RETURN_IF_ERROR(CheckSearch(queries, options, dimension));
  return CheckRange("the number of tuning queries", queries.count, limits::kFewestTuneQueries, limits::kTuneQueries);
}

}  // namespace robustnn
