#include "server/wire_ratings.h"

#include <cstring>
#include <numeric>
#include <utility>

#include "core/collection/limits.h"
#include "core/collection/record_checks.h"
#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"

namespace robustnn::server {
namespace {

template <class Number>
Number NumberAt(const std::string& bytes, size_t index) {
  Number number = 0;
  std::memcpy(&number, &bytes[index * sizeof number], sizeof number);
  return number;
}

template <class Number>
void Append(Number number, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

}  // namespace

absl::StatusOr<std::vector<Rating>> ReadRatings(const google::protobuf::Map<std::string, float>& named) {
  std::vector<Rating> ratings;
  ratings.reserve(named.size());
  for (const auto& [item, value] : named) {
    RETURN_IF_ERROR(CheckItem(item));
    ratings.push_back({item, value});
  }
  return ratings;
}

absl::StatusOr<SparseRows> ReadSparse(const v1::SparseVectors& sparse, std::string_view field, Pass& pass) {
  // As rows here, in the engine's batch and the store, and as a segment.
  constexpr size_t kCopies = 6;
  const size_t total = std::accumulate(sparse.counts().begin(), sparse.counts().end(), size_t{0});
  if (sparse.indices().size() != total * sizeof(uint32_t) || sparse.values().size() != total * sizeof(float)) {
    return Invalid("{} counts {} ratings, so indices and values must have {} bytes each, not {} and {}", field, total,
                   total * sizeof(float), sparse.indices().size(), sparse.values().size());
  }
  for (const std::string& item : sparse.items()) RETURN_IF_ERROR(CheckItem(item));
  size_t bytes = 0;
  for (size_t i = 0; i < total; ++i) {
    const auto index = NumberAt<uint32_t>(sparse.indices(), i);
    if (std::cmp_greater_equal(index, sparse.items_size())) {
      return Invalid("{}.indices has {}, but there are only {} items", field, index, sparse.items_size());
    }
    bytes += kRatingFramingBytes + sparse.items(static_cast<int>(index)).size();
  }
  if (bytes > limits::kMessageBytes) {
    return Invalid("with an item's name for each rating, {} takes more than {} bytes; split it", field,
                   limits::kMessageBytes);
  }
  RETURN_IF_ERROR(pass.Take(kCopies * bytes));
  SparseRows rows;
  size_t next = 0;
  for (const uint32_t count : sparse.counts()) {
    std::vector<Rating> ratings(count);
    for (Rating& rating : ratings) {
      rating = {sparse.items(NumberAt<int>(sparse.indices(), next)), NumberAt<float>(sparse.values(), next)};
      ++next;
    }
    rows.Add(std::move(ratings));
  }
  return rows;
}

void SparseWriter::Add(std::span<const Rating> ratings) {
  out_.add_counts(static_cast<uint32_t>(ratings.size()));
  for (const auto& [item, value] : ratings) {
    const auto [entry, is_new] = numbers_.try_emplace(std::string(item), numbers_.size());
    if (is_new) out_.add_items(entry->first);
    Append(entry->second, *out_.mutable_indices());
    Append(value, *out_.mutable_values());
  }
}

}  // namespace robustnn::server
