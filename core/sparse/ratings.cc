#include "core/sparse/ratings.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <stdexcept>

namespace robustnn {

void AppendRatings(std::vector<Rating> ratings, std::string& bytes) {
  if (!std::ranges::is_sorted(ratings, {}, &Rating::item)) std::ranges::stable_sort(ratings, {}, &Rating::item);
  for (size_t i = 0; i < ratings.size(); ++i) {
    const auto& [item, value] = ratings[i];
    if (i + 1 < ratings.size() && ratings[i + 1].item == item) continue;
    const auto length = static_cast<uint16_t>(item.size());
    bytes.append(reinterpret_cast<const char*>(&length), sizeof length);
    bytes.append(item);
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
}

std::vector<Rating> DecodeRatings(std::string_view bytes) {
  std::vector<Rating> ratings;
  ratings.reserve(bytes.size() / (2 * kRatingFramingBytes));
  while (!bytes.empty()) {
    uint16_t length = 0;
    if (bytes.size() >= sizeof length) std::memcpy(&length, bytes.data(), sizeof length);
    if (bytes.size() < length + kRatingFramingBytes) throw std::length_error("a sparse vector is cut short");
    Rating& rating = ratings.emplace_back(Rating{bytes.substr(sizeof length, length)});
    std::memcpy(&rating.value, &bytes[sizeof length + length], sizeof rating.value);
    bytes.remove_prefix(length + kRatingFramingBytes);
  }
  return ratings;
}

}  // namespace robustnn
