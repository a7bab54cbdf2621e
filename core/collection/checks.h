#ifndef ROBUSTNN_CORE_COLLECTION_CHECKS_H_
#define ROBUSTNN_CORE_COLLECTION_CHECKS_H_

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "core/collection/search_options.h"
#include "core/collection/settings.h"
#include "core/distance/vectors.h"

// What callers may ask. Each check returns INVALID_ARGUMENT with the field, its value and the limit.
namespace robustnn {

// A user's text as it may stand in a message: quoted, escaped and cut short.
std::string Quoted(std::string_view text);

absl::Status CheckName(std::string_view name);
absl::Status CheckSettings(const CollectionSettings& settings);
absl::Status CheckPoints(std::span<const std::string> ids, VectorsView vectors, const CollectionSettings& settings);
absl::Status CheckSearch(VectorsView queries, const SearchOptions& options, size_t dimension);
absl::Status CheckTune(VectorsView queries, const SearchOptions& options, size_t dimension);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_CHECKS_H_
