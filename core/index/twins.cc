#include "core/index/twins.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"

namespace robustnn {

Twins::Twins(const CodeMatrix& codes) {
  absl::flat_hash_map<absl::string_view, uint32_t> last_of_kind(codes.rows());
  std::vector<Chain> chains(codes.rows());
  for (uint32_t row = 0; row < codes.rows(); ++row) {
    const absl::string_view code(reinterpret_cast<const char*>(codes.Row(row)), codes.dimension());
    const auto [entry, is_new] = last_of_kind.try_emplace(code, row);
    const uint32_t last = std::exchange(entry->second, row);
    chains[row] = {.first = is_new ? row : chains[last].first, .next = kNoRow};
    if (!is_new) chains[last].next = row;
  }
  if (last_of_kind.size() == codes.rows()) return;
  twinned_.resize((codes.rows() + 63) / 64);
  for (uint32_t row = 0; row < codes.rows(); ++row) {
    if (row % 64 == 0) before_.push_back(chains_.size());
    if (chains[row].first == row && chains[row].next == kNoRow) continue;
    twinned_[row / 64] |= uint64_t{1} << (row % 64);
    chains_.push_back(chains[row]);
  }
  chains_.shrink_to_fit();
}

}  // namespace robustnn
