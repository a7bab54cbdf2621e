#ifndef ROBUSTNN_CLIENT_CPP_CLIENT_H_
#define ROBUSTNN_CLIENT_CPP_CLIENT_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/cpp/client_options.h"
#include "client/cpp/uploader.h"
#include "client/cpp/vectors.h"
#include "core/collection/limits.h"
#include "robustnn/v1/collections.pb.h"
#include "robustnn/v1/operations.pb.h"
#include "robustnn/v1/points.pb.h"
#include "robustnn/v1/recommend.pb.h"
#include "robustnn/v1/search.pb.h"

namespace robustnn::client {

// One sparse vector: ratings by item.
using Ratings = std::map<std::string, float>;
v1::Vector ToVector(const Ratings& ratings);

// The results wanted for each query: `limit`, or its default.
size_t LimitOf(const v1::SearchOptions& options);

// The most queries whose results one call may ask for; at least 1.
size_t MaxQueriesPerCall(const v1::SearchOptions& options, size_t dimension);

// Adds the answers to further queries, keeping every column in step.
void AppendAnswers(v1::SearchBatchResponse more, v1::SearchBatchResponse& answers);

// A connection to a server or a cluster, made at the first call and again whenever it is lost. Any number of
// threads may share a Client, and copies share the connection.
//
// Errors carry the server's code and message. For up to `retry_for`, a call is tried again if the
// server's queue is full, or if the server is loading or restarting and the call is safe to repeat.
// A server that has never been reached is not waited for. proto/robustnn/v1 documents options and results.
class Client {
 public:
  explicit Client(const ClientOptions& options = {});

  // The position that calls demand of a cluster. Give it to another client, to read there what this one wrote.
  uint64_t position() const;
  void set_position(uint64_t position) const;

  // OK if the server is ready for calls.
  absl::Status CheckReady() const;
  // OK if it is running, even while it loads.
  absl::Status CheckAlive() const;
  absl::StatusOr<v1::DescribeServerResponse> DescribeServer() const;

  absl::StatusOr<v1::Collection> CreateCollection(const std::string& collection,
                                                  const v1::CollectionSettings& settings) const;
  absl::StatusOr<v1::Collection> DescribeCollection(const std::string& collection) const;
  absl::StatusOr<std::vector<v1::Collection>> ListCollections() const;
  absl::Status DropCollection(const std::string& collection) const;
  // In one step, makes each key of `set` stand for its collection, and removes the aliases in `remove`.
  absl::Status UpdateAliases(const std::map<std::string, std::string>& set,
                             std::span<const std::string> remove = {}) const;

  // Stores the points, each in place of any with its id. Those within `batch_bytes` are stored all or
  // none; for more, an Uploader also tells how far a failure got.
  absl::StatusOr<Upserted> Upsert(const std::string& collection, const Points& points) const;
  // The same for points in the API's own form, which is how sparse ones are given.
  absl::StatusOr<Upserted> Upsert(const std::string& collection, std::span<const v1::Point> points) const;
  Uploader StartUpload(const std::string& collection) const;
  // Sets and clears single coordinates in one call, all or none.
  absl::StatusOr<v1::PatchResponse> Patch(const std::string& collection, std::span<const v1::PointPatch> patches) const;
  // The fast form: row i of `ratings` is what to set in ids[i].
  absl::StatusOr<v1::PatchResponse> Patch(const std::string& collection, std::span<const std::string> ids,
                                          v1::SparseVectors ratings) const;
  // Each is one call, all or none, and returns how many points were there.
  absl::StatusOr<uint64_t> Delete(const std::string& collection, std::span<const std::string> ids) const;
  absl::StatusOr<uint64_t> Delete(const std::string& collection, const v1::Filter& filter) const;

  absl::StatusOr<v1::GetResponse> Get(const std::string& collection, std::span<const std::string> ids,
                                      const v1::ReadOptions& options = {}) const;
  absl::StatusOr<uint64_t> Count(const std::string& collection, const std::optional<v1::Filter>& filter = {}) const;
  absl::StatusOr<v1::ScrollResponse> Scroll(const v1::ScrollRequest& request) const;

  // Waits, however long it takes, for background indexing to end; INTERNAL if it failed. Meanwhile
  // `on_progress` is given the share that is done, up to five times a second.
  absl::StatusOr<v1::Collection> WaitUntilIndexed(const std::string& collection,
                                                  const std::function<void(double)>& on_progress = {}) const;

  absl::StatusOr<v1::SearchResponse> Search(const std::string& collection, Vectors query,
                                            const v1::SearchOptions& options = {}) const;
  // With a stored point's vector, leaving that point out.
  absl::StatusOr<v1::SearchResponse> SearchById(const std::string& collection, const std::string& id,
                                                const v1::SearchOptions& options = {}) const;
  // One call, so there may be at most MaxQueriesPerCall ids.
  absl::StatusOr<v1::SearchBatchResponse> SearchBatchById(const std::string& collection,
                                                          std::span<const std::string> ids,
                                                          const v1::SearchOptions& options = {}) const;
  // Takes any number of queries, and joins the answers if they need several calls.
  absl::StatusOr<v1::SearchBatchResponse> SearchBatch(const std::string& collection, Vectors queries,
                                                      const v1::SearchOptions& options = {}) const;
  // One call, for queries in the API's own form, which is how sparse ones are given.
  absl::StatusOr<v1::SearchBatchResponse> SearchBatch(const std::string& collection,
                                                      std::span<const v1::Vector> queries,
                                                      const v1::SearchOptions& options = {}) const;
  // One call, so the queries must fit limits::kTuneQueries and limits::kMessageBytes.
  absl::StatusOr<v1::TuneResponse> Tune(const std::string& collection, Vectors queries,
                                        const v1::SearchOptions& options = {}) const;

  // Items of a sparse collection that a visitor, or a stored user, has not rated.
  absl::StatusOr<v1::RecommendResponse> Recommend(const std::string& collection, const Ratings& ratings,
                                                  const v1::RecommendOptions& options = {}) const;
  absl::StatusOr<v1::RecommendResponse> RecommendById(const std::string& collection, const std::string& id,
                                                      const v1::RecommendOptions& options = {}) const;
  // Each is one call, so users times `limit` may be at most limits::kBatchResults.
  absl::StatusOr<v1::RecommendBatchResponse> RecommendBatch(const std::string& collection,
                                                            std::span<const Ratings> visitors,
                                                            const v1::RecommendOptions& options = {}) const;
  absl::StatusOr<v1::RecommendBatchResponse> RecommendBatchById(const std::string& collection,
                                                                std::span<const std::string> ids,
                                                                const v1::RecommendOptions& options = {}) const;

  // The server names the snapshot if `snapshot` is empty.
  absl::StatusOr<v1::CreateSnapshotResponse> CreateSnapshot(const std::string& collection,
                                                            const std::string& snapshot = "") const;
  absl::StatusOr<std::vector<v1::Snapshot>> ListSnapshots() const;
  absl::Status DeleteSnapshot(const std::string& snapshot) const;
  absl::StatusOr<v1::Collection> RestoreSnapshot(const std::string& collection, const std::string& snapshot,
                                                 bool replace = false) const;

 private:
  std::shared_ptr<const Connection> connection_;
};

}  // namespace robustnn::client

#endif  // ROBUSTNN_CLIENT_CPP_CLIENT_H_
