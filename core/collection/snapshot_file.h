#ifndef ROBUSTNN_CORE_COLLECTION_SNAPSHOT_FILE_H_
#define ROBUSTNN_CORE_COLLECTION_SNAPSHOT_FILE_H_

#include <iosfwd>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/collection/collection.h"

// The contents of a snapshot: a mark, the format version, the settings, the tunings, and batches of
// points up to an empty one. These throw if the stream fails.
namespace robustnn {

absl::Status WriteSnapshot(const Schema& schema, const Contents& contents, std::ostream& out,
                           const Cancellation& cancellation);

// Call them in this order. FAILED_PRECONDITION if the format is newer than this program.
absl::StatusOr<CollectionSettings> ReadSnapshotSettings(std::istream& in);
absl::Status ReadSnapshotContents(std::istream& in, Collection& target, const Cancellation& cancellation);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_SNAPSHOT_FILE_H_
