#include "core/collection/checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/collection/limits.h"
#include "core/collection/record_checks.h"
#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"

namespace robustnn {
namespace {

absl::Status CheckNotNegative(std::string_view field, double value) {
  if (std::isfinite(value) && value >= 0) return absl::OkStatus();
  return Invalid("{} is {}; it must be finite and at least 0", field, value);
}

absl::Status CheckDimension(const std::string& name, VectorsView vectors, size_t dimension) {
  if (vectors.sparse() != (dimension == 0)) {
    return Invalid("{} is {}", name,
                   vectors.sparse() ? "sparse, but the collection is dense"
                                    : "dense, but the collection is sparse; give ratings by item");
  }
  if (vectors.dimension == dimension) return absl::OkStatus();
  return Invalid("{} has dimension {}, but the collection's dimension is {}", name, vectors.dimension, dimension);
}

absl::Status CheckBytes(std::span<const std::string> ids, VectorsView vectors) {
  std::vector<float> values(vectors.dimension);
  for (size_t row = 0; row < vectors.count; ++row) {
    vectors.CopyRow(row, values.data());
    if (AreBytes(values)) continue;
    const auto misfit = std::ranges::find_if(values, [](float value) { return !AreBytes({&value, 1}); });
    return Invalid("point {} has the value {} at coordinate {}; a uint8 collection holds whole numbers from 0 to 255",
                   Quoted(ids[row]), *misfit, misfit - values.begin());
  }
  return absl::OkStatus();
}

absl::Status CheckImageShape(std::span<const uint32_t> shape, size_t dimension) {
  if (shape.empty()) return absl::OkStatus();
  const uint32_t channels = shape.size() == 3 ? shape[2] : 1;
  const bool drawable = (shape.size() == 2 || shape.size() == 3) && (channels == 1 || channels == 3 || channels == 4);
  if (drawable && static_cast<double>(shape[0]) * shape[1] * channels == static_cast<double>(dimension))
    return absl::OkStatus();
  return Invalid(
      "image_shape must be a height, a width and perhaps 1, 3 or 4 channels, whose product is the dimension, {}",
      dimension);
}

std::string QueryName(size_t row, size_t count) { return count == 1 ? "the query" : fmt::format("query {}", row); }

absl::Status CheckEachRatings(VectorsView vectors, absl::FunctionRef<std::string(size_t)> name) {
  for (size_t row = 0; row < vectors.count && vectors.sparse(); ++row) {
    const absl::Status status = CheckRatings(vectors.Bytes(row));
    if (!status.ok()) return Invalid("{} {}", name(row), std::string(status.message()));
  }
  return absl::OkStatus();
}

absl::Status CheckSparseSettings(const CollectionSettings& settings) {
  if (settings.dimension == 0 && settings.coordinate_names.empty() && settings.image_shape.empty() &&
      settings.profile == Profile::kFast) {
    return absl::OkStatus();
  }
  return Invalid(
      "a sparse collection takes its items from its ratings and is always searched exactly; leave dimension, "
      "coordinate_names, image_shape and profile unset");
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
  if (options.radius) RETURN_IF_ERROR(CheckRange("radius", *options.radius, 0, kInfinity));
  RETURN_IF_ERROR(CheckNotNegative("default_missing_gap", options.default_missing_gap.value_or(0)));
  if (options.filter) RETURN_IF_ERROR(CheckFilter(*options.filter));
  return options.effort ? CheckEffort(*options.effort) : absl::OkStatus();
}

}  // namespace

absl::Status CheckName(std::string_view name, std::string_view kind) {
  const auto allowed = [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '.'; };
  if (!name.empty() && name.size() <= limits::kNameBytes && absl::ascii_isalnum(name[0]) &&
      std::ranges::all_of(name, allowed)) {
    return absl::OkStatus();
  }
  return Invalid("the {} name {} must be 1 to {} letters, digits, '_', '-' or '.', starting with a letter or digit",
                 kind, Quoted(name), limits::kNameBytes);
}

absl::Status CheckSettings(const CollectionSettings& settings) {
  RETURN_IF_ERROR(settings.sparse() ? CheckSparseSettings(settings)
                                    : CheckRange("dimension", settings.dimension, 1, limits::kDimension));
  if (settings.center && !settings.sparse()) return Invalid("center is for sparse collections");
  RETURN_IF_ERROR(CheckImageShape(settings.image_shape, settings.dimension));
  const bool guaranteed = settings.profile == Profile::kGuaranteed;
  if (!guaranteed && (settings.epsilon || settings.expected_points > 0)) {
    return Invalid("epsilon and expected_points belong to the guaranteed profile; set that profile, or leave them out");
  }
  if (settings.epsilon)
    RETURN_IF_ERROR(CheckRange("epsilon", *settings.epsilon, limits::kSmallestEpsilon, limits::kEpsilon));
  RETURN_IF_ERROR(CheckRange("expected_points", settings.expected_points, 0, limits::kPoints));
  const double most = guaranteed ? limits::kGuaranteedDelta : limits::kDelta;
  if (settings.delta > 0 && settings.delta <= most) return absl::OkStatus();
  return Invalid("delta is {}; it must be above 0 and at most {}", settings.delta, most);
}

absl::Status CheckPoints(std::span<const std::string> ids, VectorsView vectors, size_t payloads,
                         const CollectionSettings& settings) {
  if (ids.size() != vectors.count) return Invalid("the batch has {} ids but {} vectors", ids.size(), vectors.count);
  if (payloads != 0 && payloads != ids.size()) {
    return Invalid("the batch has {} ids but {} payloads; send one for each, or none", ids.size(), payloads);
  }
  RETURN_IF_ERROR(CheckIds(ids));
  RETURN_IF_ERROR(CheckDimension("point " + Quoted(ids[0]), vectors, settings.dimension));
  RETURN_IF_ERROR(CheckEachRatings(vectors, [&](size_t row) { return "point " + Quoted(ids[row]); }));
  const bool narrowed = settings.element_type == ElementType::kUint8 && vectors.type != ElementType::kUint8;
  return narrowed ? CheckBytes(ids, vectors) : absl::OkStatus();
}

absl::Status CheckSearch(size_t queries, const SearchOptions& options, const CollectionSettings& settings) {
  RETURN_IF_ERROR(CheckOptions(options));
  if (queries == 0) return Invalid("there are no queries");
  if (queries * options.limit > limits::kBatchResults) {
    return Invalid("{} queries with limit {} ask for more than {} results; split the batch", queries, options.limit,
                   limits::kBatchResults);
  }
  if (options.explain && queries * options.limit * settings.dimension > limits::kExplainedCoordinates) {
    return Invalid("explain allows queries times limit times dimension up to {}, not {}; ask for fewer results",
                   limits::kExplainedCoordinates, queries * options.limit * settings.dimension);
  }
  if (options.bicriteria && settings.profile != Profile::kGuaranteed) {
    return Invalid("bicriteria needs a collection with the guaranteed profile");
  }
  if (options.effort && settings.sparse())
    return Invalid("a sparse collection is always searched exactly; leave effort unset");
  return absl::OkStatus();
}

absl::Status CheckQueries(VectorsView queries, const CollectionSettings& settings) {
  RETURN_IF_ERROR(CheckDimension(QueryName(0, queries.count), queries, settings.dimension));
  return CheckEachRatings(queries, [&](size_t row) { return QueryName(row, queries.count); });
}

absl::Status CheckQuery(const Query& query, size_t row, size_t count) {
  const absl::Status status = query.Check();
  return status.ok() ? absl::OkStatus() : Invalid("{} {}", QueryName(row, count), std::string(status.message()));
}

absl::Status CheckTune(VectorsView queries, const SearchOptions& options, const CollectionSettings& settings) {
  if (options.exact || options.effort) return Invalid("tuning chooses the effort itself; leave exact and effort unset");
  if (options.filter) return Invalid("filtered searches do not use tunings; leave the filter unset");
  if (settings.profile == Profile::kGuaranteed) return Invalid("the guaranteed profile has no effort to tune");
  if (settings.sparse()) return Invalid("a sparse collection is always searched exactly, so there is nothing to tune");
  RETURN_IF_ERROR(CheckSearch(queries.count, options, settings));
  RETURN_IF_ERROR(CheckQueries(queries, settings));
  return CheckRange("the number of tuning queries", queries.count, limits::kFewestTuneQueries, limits::kTuneQueries);
}

}  // namespace robustnn
