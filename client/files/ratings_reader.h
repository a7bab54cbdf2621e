#ifndef ROBUSTNN_CLIENT_FILES_RATINGS_READER_H_
#define ROBUSTNN_CLIENT_FILES_RATINGS_READER_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/files/file_options.h"
#include "client/files/line_reader.h"

namespace robustnn::files {

struct Rating {
  // A place in RatingTable::items.
  uint32_t item = 0;
  float value = 0;
};

// A whole file of ratings, by user. Users and items are in the order of their first rows.
struct RatingTable {
  // Neither is empty.
  std::vector<std::string> users;
  std::vector<std::string> items;
  // User after user, with each item at most once.
  std::vector<Rating> ratings;
  // Where each user's begin, and then where the last one's end.
  std::vector<size_t> starts;
  // The rows that gave way to a later one with the same user and item.
  size_t repeated = 0;
  // As in VectorFileInfo.
  std::string format;
  std::vector<std::string> notes;

  std::span<const Rating> Of(size_t user) const {
    return std::span(ratings).subspan(starts[user], starts[user + 1] - starts[user]);
  }
};

// Reads a table with a user, an item and a rating in each row, and refuses any that a server would. That takes 12 bytes
// a row, and 8 more while they are grouped. `lines` must not have been released.
absl::StatusOr<RatingTable> ReadRatings(LineReader lines, FileOptions options);

}  // namespace robustnn::files

#endif  // ROBUSTNN_CLIENT_FILES_RATINGS_READER_H_
