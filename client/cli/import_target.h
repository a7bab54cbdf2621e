#ifndef ROBUSTNN_CLIENT_CLI_IMPORT_TARGET_H_
#define ROBUSTNN_CLIENT_CLI_IMPORT_TARGET_H_

#include <cstdint>

#include "absl/status/status.h"
#include "client/cli/import.h"
#include "client/cpp/client.h"
#include "client/files/vector_reader.h"

namespace robustnn::cli {

// The collection that an import fills. The arguments must outlive it.
class ImportTarget {
 public:
  ImportTarget(const ImportCommand& command, const client::Client& client) : command_(command), client_(client) {}

  // Creates it for the file that `info` describes, or checks that the existing one agrees with the flags.
  absl::Status CreateOrCheck(const files::VectorFileInfo& info);
  // Takes back a collection that was created for nothing, and says whether it did.
  bool DropIfNewAndEmpty() const;

  bool created() const { return created_; }
  uint64_t points_before() const { return points_before_; }

 private:
  const ImportCommand& command_;
  const client::Client& client_;
  bool created_ = false;
  uint64_t points_before_ = 0;
};

// Whether a write that failed so may yet have been carried out.
inline bool MayHaveBeenStored(const absl::Status& failure) {
  return absl::IsUnavailable(failure) || absl::IsDeadlineExceeded(failure) || absl::IsCancelled(failure);
}

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_IMPORT_TARGET_H_
