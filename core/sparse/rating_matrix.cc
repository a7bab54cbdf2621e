#include "core/sparse/rating_matrix.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/sparse/gain_kernels.h"

namespace robustnn {
namespace {

// Numbers items in the order in which they are met.
class Numbering {
 public:
  uint32_t Of(std::string_view item) {
    const auto [entry, is_new] = numbers_.try_emplace(item, items_.size());
    if (is_new) items_.push_back(item);
    return entry->second;
  }

  const std::vector<std::string_view>& items() const { return items_; }

 private:
  absl::flat_hash_map<std::string_view, uint32_t> numbers_;
  std::vector<std::string_view> items_;
};

}  // namespace

RatingMatrix::RatingMatrix(VectorsView vectors) {
  Numbering numbering;
  for (size_t row = 0; row < vectors.count; ++row) {
    for (const auto& [item, value] : DecodeRatings(vectors.Bytes(row))) {
      numbers_.push_back(numbering.Of(item));
      values_.push_back(value);
    }
    starts_.push_back(values_.size());
  }
  numbers_.shrink_to_fit();
  values_.shrink_to_fit();
  Renumber(numbering.items());
}

RatingMatrix::RatingMatrix(std::span<const Part> parts) {
  for (const Part& part : parts) {
    ForEachAllowed(part.mask, part.matrix->rows(),
                   [&](uint32_t row) { starts_.push_back(starts_.back() + (*part.matrix)[row].items.size()); });
  }
  numbers_.reserve(starts_.back());
  values_.reserve(starts_.back());
  Numbering numbering;
  for (const Part& part : parts) {
    std::vector<uint32_t> known(part.matrix->items_.size(), kNoRow);
    ForEachAllowed(part.mask, part.matrix->rows(), [&](uint32_t row) {
      const auto [items, values] = (*part.matrix)[row];
      for (const uint32_t item : items) {
        if (known[item] == kNoRow) known[item] = numbering.Of(part.matrix->items_[item]);
        numbers_.push_back(known[item]);
      }
      values_.insert(values_.end(), values.begin(), values.end());
    });
  }
  Renumber(numbering.items());
}

void RatingMatrix::Renumber(const std::vector<std::string_view>& items) {
  std::vector<uint32_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](uint32_t number) { return items[number]; });
  std::vector<std::string> sorted;
  sorted.reserve(items.size());
  std::vector<uint32_t> renumbered(items.size());
  for (const uint32_t number : order) {
    renumbered[number] = sorted.size();
    sorted.emplace_back(items[number]);
  }
  for (uint32_t& number : numbers_) number = renumbered[number];
  items_ = IdColumn(std::move(sorted));
  starts_.shrink_to_fit();
  totals_.resize(items_.size());
  for (size_t row = 0; row < rows(); ++row) AddTo(row, 1, totals_);
}

void RatingMatrix::AddTo(size_t row, int times, std::span<Total> totals) const {
  const auto [items, values] = (*this)[row];
  for (size_t i = 0; i < items.size(); ++i) {
    totals[items[i]].raters += times;
    totals[items[i]].sum += times * static_cast<double>(values[i]);
  }
}

size_t RatingMatrix::MemoryBytes() const {
  return items_.MemoryBytes() + HeapBytes(starts_) + HeapBytes(numbers_) + HeapBytes(values_) + HeapBytes(totals_);
}

std::vector<Rating> RatingMatrix::RatingsOf(size_t row) const {
  const auto [items, values] = (*this)[row];
  std::vector<Rating> ratings(items.size());
  for (size_t i = 0; i < ratings.size(); ++i) ratings[i] = {items_[items[i]], values[i]};
  return ratings;
}

void RatingMatrix::Locate(size_t row, std::span<const uint32_t> wanted, std::span<uint32_t> places) const {
  const std::span items = (*this)[row].items;
  FindLastAtMost(items, wanted, places.data());
  for (size_t i = 0; i < wanted.size(); ++i)
    places[i] = !items.empty() && items[places[i]] == wanted[i] ? places[i] : kNoRow;
}

std::vector<uint32_t> RatingMatrix::NumbersIn(const RatingMatrix& other) const {
  const std::scoped_lock lock(translation_->mutex);
  std::vector<uint32_t>& numbers = translation_->numbers;
  if (translation_->target.lock() != other.translation_) {
    numbers.resize(items_.size());
    for (size_t item = 0; item < numbers.size(); ++item) numbers[item] = other.items_.Find(HashedId(items_[item]));
    translation_->target = other.translation_;
  }
  return numbers;
}

void RatingMatrix::Prefetch(size_t row) const {
  constexpr size_t kMostBytes = 8192;
  const auto [items, values] = (*this)[row];
  const size_t bytes = std::min(items.size_bytes(), kMostBytes);
  PrefetchBytes(items.data(), bytes);
  PrefetchBytes(values.data(), bytes);
}

double MeanOf(std::span<const float> values) {
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  return values.empty() ? 0 : sum / static_cast<double>(values.size());
}

}  // namespace robustnn
