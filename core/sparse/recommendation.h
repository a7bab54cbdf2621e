#ifndef ROBUSTNN_CORE_SPARSE_RECOMMENDATION_H_
#define ROBUSTNN_CORE_SPARSE_RECOMMENDATION_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"

namespace robustnn {

// proto/robustnn/v1/recommend.proto describes the fields of these two.
struct Recommendation {
  std::string item;
  double score = 0;
  double predicted_rating = 0;
  uint32_t support = 0;
  bool popular = false;
};

struct Recommendations {
  std::vector<Recommendation> items;
  uint32_t neighbors = 0;
};

// Which items may be recommended. It views the lists.
class ItemRule {
 public:
  ItemRule(const std::optional<std::vector<std::string>>& allow, std::span<const std::string> exclude)
      : excluded_(exclude.begin(), exclude.end()) {
    if (allow) allowed_.emplace(allow->begin(), allow->end());
  }

  bool Admits(std::string_view item) const {
    return (!allowed_ || allowed_->contains(item)) && !excluded_.contains(item);
  }

 private:
  std::optional<absl::flat_hash_set<std::string_view>> allowed_;
  absl::flat_hash_set<std::string_view> excluded_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_SPARSE_RECOMMENDATION_H_
