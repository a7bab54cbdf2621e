#ifndef ROBUSTNN_CLIENT_FILES_TABLE_READER_H_
#define ROBUSTNN_CLIENT_FILES_TABLE_READER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "client/files/file_options.h"
#include "client/files/line_reader.h"
#include "client/files/vector_reader.h"

namespace robustnn::files {

// Reads CSV and its kin, and GloVe and word2vec text. The first rows decide how, and a later row that does not fit
// is an error. `lines` must not have been released.
absl::StatusOr<std::unique_ptr<VectorReader>> OpenTableReader(LineReader lines, const FileOptions& options);

}  // namespace robustnn::files

#endif  // ROBUSTNN_CLIENT_FILES_TABLE_READER_H_
