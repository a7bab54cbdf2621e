#ifndef ROBUSTNN_CORE_SPARSE_RATINGS_H_
#define ROBUSTNN_CORE_SPARSE_RATINGS_H_

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/distance/vectors.h"

namespace robustnn {

// One coordinate of a sparse vector. It views its item.
struct Rating {
  std::string_view item;
  float value = 0;
};

// A sparse vector travels and is stored as its ratings in the order of their items' bytes, each item once:
// the item's length in two bytes, the item, and the value.
inline constexpr size_t kRatingFramingBytes = 6;

// Keeps the last rating of an item that is repeated. No item may have more than 65,535 bytes.
void AppendRatings(std::vector<Rating> ratings, std::string& bytes);

// Throws on bytes that AppendRatings did not make.
std::vector<Rating> DecodeRatings(std::string_view bytes);

// Sparse vectors, one after another.
class SparseRows {
 public:
  void Add(std::vector<Rating> ratings) {
    AppendRatings(std::move(ratings), data_);
    starts_.push_back(data_.size());
  }

  size_t bytes() const { return data_.size(); }
  // Valid until this changes or moves.
  VectorsView view() const { return {ElementType::kSparse, 0, starts_.size() - 1, data_.data(), starts_.data()}; }

 private:
  std::string data_;
  std::vector<size_t> starts_ = {0};
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_SPARSE_RATINGS_H_
