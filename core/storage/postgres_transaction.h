#ifndef ROBUSTNN_CORE_STORAGE_POSTGRES_TRANSACTION_H_
#define ROBUSTNN_CORE_STORAGE_POSTGRES_TRANSACTION_H_

#include <cstddef>
#include <span>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/storage/change.h"
#include "core/storage/log_mark.h"
#include "core/storage/postgres_connection.h"

namespace robustnn {

// A node's transactions, one after another. Each holds the counter row, so no other change comes between
// its beginning and its end. A failure of the database ends it. For one thread at a time.
class PostgresTransaction {
 public:
  explicit PostgresTransaction(std::string url) : connection_(std::move(url)) {}

  // Connects if need be, and waits for the counter row.
  absl::Status Begin();
  // After a failure, nobody knows whether it was committed.
  absl::Status Commit();
  // Does nothing unless one is running.
  void Rollback();

  bool running() const { return running_ && connection_.is_open(); }
  // That of the last change, whether this transaction's or an earlier one's.
  LogMark head() const { return head_; }

  // Returns how many points it replaced or deleted. NOT_FOUND, after which the transaction goes on, if its
  // collection has been dropped.
  absl::StatusOr<size_t> Add(const Change& change);

  // Those of the distinct `ids` that exist. INVALID_ARGUMENT if they take more than `most_bytes`.
  absl::StatusOr<PointBatch> ReadPoints(CollectionKey key, std::span<const std::string> ids, size_t most_bytes);
  // Whether the collection has no name, and has not been written for an hour.
  absl::StatusOr<bool> IsAbandoned(CollectionKey key);

 private:
  absl::StatusOr<size_t> Make(const CreateCollection& change);
  absl::StatusOr<size_t> Make(const NameCollection& change);
  absl::StatusOr<size_t> Make(const DropCollection& change);
  absl::StatusOr<size_t> Make(const SetAliases& change);
  absl::StatusOr<size_t> Make(const UpsertPoints& change);
  absl::StatusOr<size_t> Make(const DeletePoints& change);
  absl::StatusOr<size_t> Make(const PutTuning& change);
  absl::Status Log(const Change& change);

  PostgresConnection connection_;
  bool running_ = false;
  LogMark head_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_STORAGE_POSTGRES_TRANSACTION_H_
