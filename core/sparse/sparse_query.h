#ifndef ROBUSTNN_CORE_SPARSE_SPARSE_QUERY_H_
#define ROBUSTNN_CORE_SPARSE_SPARSE_QUERY_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/distance/distance.h"
#include "core/distance/query.h"
#include "core/distance/resolved_distance.h"
#include "core/sparse/ratings.h"

namespace robustnn {

// A distance between sparse vectors. Costs, weights and masks go by item, and every other item has 1. Immutable.
class ItemDistance {
 public:
  // `base` with the fields that `changes` sets replaced. `missing_gap` holds unless either says otherwise.
  static absl::StatusOr<ItemDistance> Resolve(const Distance& base, const Distance& changes, double missing_gap);

  const ResolvedDistance& settled() const { return settled_; }
  // The distance whose coordinates are the items of `ratings`.
  ResolvedDistance For(std::span<const Rating> ratings) const;

 private:
  // Its coordinates are the items in `named_`, and a last one for all the others.
  ResolvedDistance settled_;
  absl::flat_hash_map<std::string, uint32_t> named_;
};

// A sparse vector as a dense query whose coordinates are its own items, since no other counts. It views the items.
struct SparseQuery {
  SparseQuery(std::vector<Rating> given, const ItemDistance& distance, bool centred);

  std::vector<Rating> ratings;
  Query query;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_SPARSE_SPARSE_QUERY_H_
