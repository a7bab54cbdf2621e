#ifndef ROBUSTNN_CLIENT_CPP_CLIENT_H_
#define ROBUSTNN_CLIENT_CPP_CLIENT_H_

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/cpp/vectors.h"
#include "core/collection/limits.h"
#include "robustnn/v1/collections.pb.h"
#include "robustnn/v1/search.pb.h"

namespace robustnn::client {

struct ClientOptions {
  // HOST:PORT, or any other gRPC target.
  std::string address = "127.0.0.1:50051";
  // The deadline of each call to the server; none if unset.
  std::optional<std::chrono::milliseconds> timeout;
  // AddPoints and SearchBatch split their input into calls of about this size.
  size_t batch_bytes = size_t{8} << 20;
};

// The results wanted for each query: `limit`, or its default.
size_t LimitOf(const v1::SearchOptions& options);

// The most queries whose results one call may ask for; at least 1.
size_t MaxQueriesPerCall(const v1::SearchOptions& options, size_t dimension);

// Adds the answers to further queries, keeping every column in step.
void AppendAnswers(v1::SearchBatchResponse more, v1::SearchBatchResponse& answers);

// Says that the row numbers in an INVALID_ARGUMENT message count from `first_row` of a longer input.
absl::Status InBatchFrom(size_t first_row, const absl::Status& status);

// A connection to one server, made at the first call and again whenever it is lost. Any number of
// threads may share a Client, and copies share the connection.
//
// Errors carry the server's code and message; UNAVAILABLE means that no server answers. A call that
// a busy server turns away is tried up to five times. proto/robustnn/v1 documents options and results.
class Client {
 public:
  explicit Client(const ClientOptions& options = {});

  // OK if the server says that it is serving.
  absl::Status CheckHealth() const;

  absl::StatusOr<v1::Collection> CreateCollection(const std::string& collection,
                                                  const v1::CollectionSettings& settings) const;
  absl::StatusOr<v1::Collection> DescribeCollection(const std::string& collection) const;
  absl::StatusOr<std::vector<v1::Collection>> ListCollections() const;
  absl::Status DropCollection(const std::string& collection) const;

  // Stores row i of `vectors` under ids[i]. Each batch is stored whole or not at all, and is then
  // reported to `on_stored` with its size, so after an error those sizes add up to the rows stored.
  // After UNAVAILABLE or DEADLINE_EXCEEDED the batch in flight may have been stored as well.
  absl::Status AddPoints(const std::string& collection, std::span<const std::string> ids, Vectors vectors,
                         const std::function<void(size_t)>& on_stored = {}) const;

  // Waits, however long it takes, for background indexing to end; INTERNAL if it failed. Meanwhile
  // `on_progress` is given the share that is done, up to five times a second.
  absl::StatusOr<v1::Collection> WaitUntilIndexed(const std::string& collection,
                                                  const std::function<void(double)>& on_progress = {}) const;

  absl::StatusOr<v1::SearchResponse> Search(const std::string& collection, Vectors query,
                                            const v1::SearchOptions& options = {}) const;
  // Takes any number of queries, and joins the answers if they need several calls.
  absl::StatusOr<v1::SearchBatchResponse> SearchBatch(const std::string& collection, Vectors queries,
                                                      const v1::SearchOptions& options = {}) const;
  // One call, so the queries must fit limits::kTuneQueries and limits::kMessageBytes.
  absl::StatusOr<v1::TuneResponse> Tune(const std::string& collection, Vectors queries,
                                        const v1::SearchOptions& options = {}) const;

 private:
  class Connection;

  std::shared_ptr<const Connection> connection_;
  size_t batch_bytes_;
};

}  // namespace robustnn::client

#endif  // ROBUSTNN_CLIENT_CPP_CLIENT_H_
