#ifndef ROBUSTNN_CLIENT_FILES_RATING_COLUMNS_H_
#define ROBUSTNN_CLIENT_FILES_RATING_COLUMNS_H_

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/files/table_columns.h"
#include "client/files/table_sample.h"

namespace robustnn::files {

struct RatingColumns {
  // The user's, the item's and the rating's, from 0.
  std::array<size_t, 3> places = {};
  // The rating is its one coordinate.
  TableColumns table;
};

// Goes by `chosen`, which is --columns, or else by the header's names and then the order. Errors do not name the file.
absl::StatusOr<RatingColumns> FindRatingColumns(const TableSample& sample, const std::vector<std::string>& chosen);

}  // namespace robustnn::files

#endif  // ROBUSTNN_CLIENT_FILES_RATING_COLUMNS_H_
