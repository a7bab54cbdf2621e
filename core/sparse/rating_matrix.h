#ifndef ROBUSTNN_CORE_SPARSE_RATING_MATRIX_H_
#define ROBUSTNN_CORE_SPARSE_RATING_MATRIX_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "core/distance/vectors.h"
#include "core/records/id_column.h"
#include "core/records/row_set.h"
#include "core/runtime/page_allocator.h"
#include "core/sparse/ratings.h"

namespace robustnn {

// The sparse vectors of one segment, row by row. Its items are numbered in the order of their bytes, so
// each row ascends by number as well as by name. Thread-safe and immutable.
class RatingMatrix {
 public:
  struct Row {
    std::span<const uint32_t> items;
    std::span<const float> values;
  };

  struct Part {
    const RatingMatrix* matrix = nullptr;
    const RowMask* mask = nullptr;
  };

  struct Total {
    int64_t raters = 0;
    double sum = 0;
  };

  explicit RatingMatrix(VectorsView vectors);
  // The allowed rows of all `parts`, in order, and only the items that those have.
  explicit RatingMatrix(std::span<const Part> parts);

  size_t rows() const { return starts_.size() - 1; }
  size_t ratings() const { return values_.size(); }
  const IdColumn& items() const { return items_; }
  size_t MemoryBytes() const;

  Row operator[](size_t row) const {
    const size_t count = starts_[row + 1] - starts_[row];
    return {std::span(numbers_).subspan(starts_[row], count), std::span(values_).subspan(starts_[row], count)};
  }
  std::vector<Rating> RatingsOf(size_t row) const;
  // Sets each of `places` to where the row has that one of `wanted`, or to kNoRow.
  void Locate(size_t row, std::span<const uint32_t> wanted, std::span<uint32_t> places) const;
  // The number that each item has in `other`, or kNoRow. The last answer is kept.
  std::vector<uint32_t> NumbersIn(const RatingMatrix& other) const;
  // Starts loading the row, or the start of a very long one.
  void Prefetch(size_t row) const;
  // Starts loading only where it lies.
  void PrefetchPlace(size_t row) const { __builtin_prefetch(&starts_[row]); }
  std::span<const float> values() const { return values_; }

  // For each item.
  const std::vector<Total>& totals() const { return totals_; }
  void AddTo(size_t row, int times, std::span<Total> totals) const;

 private:
  // Takes the items by their numbers so far, and gives them their final ones.
  void Renumber(const std::vector<std::string_view>& items);

  struct Translation {
    std::mutex mutex;
    // That of the other matrix, which stands for it even once its memory is reused.
    std::weak_ptr<const Translation> target;
    std::vector<uint32_t> numbers;
  };

  std::shared_ptr<Translation> translation_ = std::make_shared<Translation>();
  IdColumn items_;
  std::vector<size_t> starts_ = {0};
  PageVector<uint32_t> numbers_;
  PageVector<float> values_;
  std::vector<Total> totals_;
};

// 0 if there are no values.
double MeanOf(std::span<const float> values);

// What a collection that centres compares in place of `value`.
inline float Centred(float value, double mean) { return static_cast<float>(value - mean); }

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_SPARSE_RATING_MATRIX_H_
