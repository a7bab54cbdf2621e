#ifndef ROBUSTNN_CLIENT_CLI_IMPORT_SETTINGS_H_
#define ROBUSTNN_CLIENT_CLI_IMPORT_SETTINGS_H_

#include "absl/status/statusor.h"
#include "client/cli/import.h"
#include "client/files/vector_reader.h"
#include "robustnn/v1/collections.pb.h"

// What the flags of `import` mean for a new collection, and for one that exists.
namespace robustnn::cli {

// INVALID_ARGUMENT names the first flag that means nothing for such a file.
absl::Status CheckSparseFlags(const ImportCommand& command);
absl::Status CheckDenseFlags(const ImportCommand& command);

// The flags, completed from the file that `info` describes: from its own settings first, if it has any.
absl::StatusOr<v1::CollectionSettings> NewSettings(const ImportCommand& command, const files::VectorFileInfo& info);

// INVALID_ARGUMENT names the first flag that contradicts `existing`.
absl::Status CheckFlagsAgree(const ImportCommand& command, const v1::Collection& existing);

// Says so if the file has settings other than those of `existing`.
void NoteIgnoredSettings(const files::VectorFileInfo& info, const v1::Collection& existing);

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_IMPORT_SETTINGS_H_
