#ifndef ROBUSTNN_CLIENT_FILES_COORDINATE_FILE_H_
#define ROBUSTNN_CLIENT_FILES_COORDINATE_FILE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"

// Small files that say something about each coordinate. Errors name the file, the line and the cause.
namespace robustnn::files {

struct CoordinateNumbers {
  std::vector<double> values;
  // Empty, or the name beside each value.
  std::vector<std::string> names;
  // The cells of the title or header just above the numbers, if there is one.
  std::vector<std::string> heading;
};

// Reads one row or column of numbers, as .npy or text, or text with a name and a number on each line.
absl::StatusOr<CoordinateNumbers> ReadCoordinateNumbers(const std::string& path);

// Reads one row or column of text. Only a row may have a title, since that of a column looks like a name.
absl::StatusOr<std::vector<std::string>> ReadCoordinateNames(const std::string& path);

}  // namespace robustnn::files

#endif  // ROBUSTNN_CLIENT_FILES_COORDINATE_FILE_H_
