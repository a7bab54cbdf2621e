#ifndef ROBUSTNN_CLIENT_FILES_FILE_OPTIONS_H_
#define ROBUSTNN_CLIENT_FILES_FILE_OPTIONS_H_

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace robustnn::files {

// Those of the collection that a file is meant for. Neither is known before it exists.
struct KnownCoordinates {
  size_t dimension = 0;
  std::vector<std::string> names;
};

// What is left unset is worked out from the start of the table.
struct TableOptions {
  size_t skip_lines = 0;
  // A space stands for any run of spaces and tabs.
  std::optional<char> separator;
  std::optional<char> decimal_mark;
  std::optional<bool> header;
  // Each is a name in the header, a number from 1, or in a list a range such as 3-15.
  std::string id_column;
  std::vector<std::string> columns;
  std::vector<std::string> payload_columns;
  std::vector<std::string> skip_columns;

  bool operator==(const TableOptions&) const = default;
};

// How to read a file, where its content does not tell.
struct FileOptions {
  // Takes the place of the path's, for the formats that are known by it.
  std::string extension;
  // Of an HDF5 file.
  std::string dataset;
  // Of text without a byte order mark, as iconv names it. Empty for UTF-8.
  std::string encoding;
  // Numbers, and in a table also texts, that stand for a missing value.
  std::vector<std::string> missing;
  TableOptions table;
  // Whether the rows are queries, which need no ids or payloads, and may lack named coordinates.
  bool queries = false;
  // Whether settings without points will do, as the export of an empty collection has.
  bool may_be_empty = false;
  // Whether each row of a table is a user, an item and a rating. Set by the reader of such tables.
  bool triples = false;
  // May be empty. Only called for a table.
  std::function<absl::StatusOr<KnownCoordinates>()> known_coordinates;
};

}  // namespace robustnn::files

#endif  // ROBUSTNN_CLIENT_FILES_FILE_OPTIONS_H_
