#ifndef ROBUSTNN_CORE_INDEX_GUARANTEED_INDEX_H_
#define ROBUSTNN_CORE_INDEX_GUARANTEED_INDEX_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/index/build_progress.h"
#include "core/index/point_set.h"
#include "core/index/search.h"

namespace robustnn {

// The published algorithm with nothing added: uncapped float embeddings of any width, hnswlib's own
// search as the oracle on each, and the best candidates returned. Immutable once built.
class GuaranteedIndex {
 public:
  // The oracle's default width.
  static constexpr uint32_t kWidth = 32;

  struct Settings {
    size_t embeddings = 1;
    double delta = 0;
    uint64_t seed = 0;
  };

  // A cancelled build leaves an index that must not be searched.
  GuaranteedIndex(const PointSet& points, const ResolvedDistance& distance, const Settings& settings,
                  const Execution& execution, BuildProgress& progress);
  ~GuaranteedIndex();

  // For one embedding of `width` coordinates.
  static double BytesPerPoint(double width);

  size_t embeddings() const { return embeddings_.size(); }
  size_t MemoryBytes() const;

  // Offers `search` the best `limit` points of each embedding, as found with `width` candidates.
  // Returns false, having offered nothing, if the query or the points have missing values that the
  // promise does not cover, or the points found were too few or not all allowed.
  bool Find(const PointSet& points, uint32_t width, Search& search, const Execution& execution) const;

 private:
  class FloatEmbedding;

  std::vector<std::unique_ptr<FloatEmbedding>> embeddings_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_GUARANTEED_INDEX_H_
