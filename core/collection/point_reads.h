#ifndef ROBUSTNN_CORE_COLLECTION_POINT_READS_H_
#define ROBUSTNN_CORE_COLLECTION_POINT_READS_H_

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/collection/contents.h"
#include "core/collection/settings.h"
#include "core/records/filter.h"
#include "core/records/point_batch.h"
#include "core/runtime/cancellation.h"

// Reading points other than by distance. The arguments have been checked, and what a cancelled call
// returns must be discarded.
namespace robustnn {

struct ReadOptions {
  bool vectors = true;
  bool payloads = true;
};

struct FoundPoints {
  // In the order asked.
  PointBatch points;
  std::vector<std::string> missing;
};

struct ScrollOptions {
  std::optional<Filter> filter;
  // Only ids above this one.
  std::string after;
  size_t limit = 100;
  ReadOptions read;
};

struct Page {
  // Ordered by id, and small enough for a message of 4 MiB.
  PointBatch points;
  // The `after` of the next page; empty if there is none.
  std::string next;
};

absl::Status NoSuchPoint(const std::string& id);

// INVALID_ARGUMENT if the points would not fit in a message.
absl::StatusOr<FoundPoints> GetPoints(const Contents& contents, const CollectionSettings& settings,
                                      std::span<const std::string> ids, ReadOptions read);

Page ScrollPoints(const Contents& contents, const CollectionSettings& settings, const ScrollOptions& options,
                  const Cancellation& cancellation);

// With no points, and in the form in which a read returns them.
PointBatch EmptyRead(const CollectionSettings& settings, ReadOptions read);

// GetPoints over all shards, from what each found of its own of `ids`. The ids of a shard that is unset are
// neither found nor missing.
absl::StatusOr<FoundPoints> MergeFound(std::span<const std::optional<PointBatch>> shards,
                                       const CollectionSettings& settings, std::span<const std::string> ids,
                                       ReadOptions read);

// ScrollPoints over all shards, from the page that each gave for the same options.
Page MergePages(std::span<const Page> pages, const CollectionSettings& settings, const ScrollOptions& options);

size_t CountPoints(const Contents& contents, const std::optional<Filter>& filter, const Cancellation& cancellation);

std::vector<std::string> MatchingIds(const Contents& contents, const std::optional<Filter>& filter,
                                     const Cancellation& cancellation);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_POINT_READS_H_
