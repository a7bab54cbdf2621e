#ifndef ROBUSTNN_CORE_COLLECTION_CHECKS_H_
#define ROBUSTNN_CORE_COLLECTION_CHECKS_H_

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "core/collection/search_options.h"
#include "core/collection/settings.h"
#include "core/distance/query.h"
#include "core/distance/vectors.h"

// What callers may ask. Each check returns INVALID_ARGUMENT with the field, its value and the limit.
namespace robustnn {

absl::Status CheckName(std::string_view name, std::string_view kind = "collection");
// All but the distance and the coordinate names.
absl::Status CheckSettings(const CollectionSettings& settings);
absl::Status CheckPoints(std::span<const std::string> ids, VectorsView vectors, size_t payloads,
                         const CollectionSettings& settings);
absl::Status CheckSearch(size_t queries, const SearchOptions& options, const CollectionSettings& settings);
absl::Status CheckQueries(VectorsView queries, const CollectionSettings& settings);
absl::Status CheckTune(VectorsView queries, const SearchOptions& options, const CollectionSettings& settings);
// `query` is row `row` of `count`.
absl::Status CheckQuery(const Query& query, size_t row, size_t count);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_CHECKS_H_
