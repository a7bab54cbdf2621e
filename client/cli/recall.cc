#include "client/cli/recall.h"

#include <algorithm>
#include <cstddef>
#include <set>
#include <string_view>

namespace robustnn::cli {

double Recall(const v1::SearchBatchResponse& found, const v1::SearchBatchResponse& exact) {
  size_t matches = 0;
  int next_found = 0;
  int exact_end = 0;
  for (int query = 0; query < exact.counts_size(); ++query) {
    const size_t wanted = exact.counts(query);
    exact_end += static_cast<int>(wanted);
    std::set<std::string_view> near;
    for (size_t rank = 0; rank < found.counts(query); ++rank, ++next_found) {
      if (wanted > 0 && found.distances(next_found) <= exact.distances(exact_end - 1)) {
        near.insert(found.ids(next_found));
      }
    }
    matches += std::min(near.size(), wanted);
  }
  return static_cast<double>(matches) / exact_end;
}

}  // namespace robustnn::cli
