#include "core/index/twins.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"

namespace robustnn {

Twins::Twins(const CodeMatrix& codes) : twinned_(codes.rows()), chains_(codes.rows()) {
  absl::flat_hash_map<absl::string_view, uint32_t> last_of_kind(codes.rows());
  for (uint32_t row = 0; row < codes.rows(); ++row) {
    const absl::string_view code(reinterpret_cast<const char*>(codes.Row(row)), codes.dimension());
    const auto [entry, is_new] = last_of_kind.try_emplace(code, row);
    const uint32_t last = std::exchange(entry->second, row);
    chains_[row] = {.first = is_new ? row : chains_[last].first, .next = kNoRow};
    if (is_new) continue;
    chains_[last].next = row;
    twinned_[last] = true;
    twinned_[row] = true;
  }
  if (last_of_kind.size() == codes.rows()) {
    twinned_ = std::vector<bool>();
    chains_ = std::vector<Chain>();
  }
}

}  // namespace robustnn
