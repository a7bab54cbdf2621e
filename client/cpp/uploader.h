#ifndef ROBUSTNN_CLIENT_CPP_UPLOADER_H_
#define ROBUSTNN_CLIENT_CPP_UPLOADER_H_

#include <cstddef>
#include <deque>
#include <memory>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/cpp/vectors.h"
#include "robustnn/v1/points.pb.h"

namespace robustnn::client {

class Connection;

// A view of points in the caller's memory: row i of `vectors` belongs to ids[i].
struct Points {
  std::span<const std::string> ids;
  Vectors vectors;
  // None, or one for each id.
  std::span<const v1::Payload> payloads;
};

struct Upserted {
  // The leading rows that the server has confirmed.
  size_t rows = 0;
  // Those that took the place of a point with the same id: a stored one, or an earlier row. Rows that
  // were sent again after a lost reply may count too.
  size_t replaced = 0;
};

// Upserts any number of points in order, over one stream, so that the next batch is prepared and sent
// while the last is being stored. Each batch is stored whole or not at all. One thread at a time may
// use an uploader. After an error every call returns that error.
class Uploader {
 public:
  // See Client::StartUpload.
  Uploader(std::shared_ptr<const Connection> connection, std::string collection);
  Uploader(const Uploader&) = delete;
  Uploader& operator=(const Uploader&) = delete;
  ~Uploader();

  // Copies and sends `points`, as several batches if they are large. They may not be stored yet on return.
  absl::Status Add(const Points& points);
  absl::Status Add(std::span<const v1::Point> points);
  // Returns once all that was added is stored, and closes the stream. Add may follow.
  absl::Status Finish();

  const Upserted& stored() const { return stored_; }
  // The rows that were sent after those. They were not stored if the server refused a batch, but may
  // have been after UNAVAILABLE, DEADLINE_EXCEEDED or CANCELLED.
  size_t unconfirmed() const;

 private:
  class Stream;

  template <typename Rows>
  absl::Status AddInBatches(const Rows& points);
  // Sends the waiting batches, then reads replies until at most `keep` batches are unconfirmed.
  absl::Status Exchange(size_t keep);
  // False if the stream has ended.
  bool SendWaiting();
  bool ConfirmOldest();

  const std::shared_ptr<const Connection> connection_;
  const std::string collection_;
  std::unique_ptr<Stream> stream_;
  // Kept until confirmed, for a new stream to send again. `stream_` has carried the first `sent_`.
  std::deque<v1::UpsertRequest> batches_;
  size_t sent_ = 0;
  Upserted stored_;
  absl::Status status_;
};

// See Client::Upsert.
absl::StatusOr<Upserted> Upsert(std::shared_ptr<const Connection> connection, const std::string& collection,
                                const Points& points);
absl::StatusOr<Upserted> Upsert(std::shared_ptr<const Connection> connection, const std::string& collection,
                                std::span<const v1::Point> points);

// Says that the row numbers in an INVALID_ARGUMENT message count from `first_row` of a longer input.
absl::Status InBatchFrom(size_t first_row, const absl::Status& status);

}  // namespace robustnn::client

#endif  // ROBUSTNN_CLIENT_CPP_UPLOADER_H_
