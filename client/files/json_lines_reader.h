#ifndef ROBUSTNN_CLIENT_FILES_JSON_LINES_READER_H_
#define ROBUSTNN_CLIENT_FILES_JSON_LINES_READER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "client/files/file_options.h"
#include "client/files/line_reader.h"
#include "client/files/vector_reader.h"

namespace robustnn::files {

// Reads a point from each line, in the form of client/cpp/point_json.h. The first decides the
// dimension, and whether the points have ids. The lines may also make up one JSON array.
// A line of settings, as in client/cpp/settings_json.h, counts before the first point, and is skipped after it.
absl::StatusOr<std::unique_ptr<VectorReader>> OpenJsonLinesReader(LineReader lines, const FileOptions& options);

}  // namespace robustnn::files

#endif  // ROBUSTNN_CLIENT_FILES_JSON_LINES_READER_H_
