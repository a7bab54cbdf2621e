#include "client/cpp/client.h"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "client/cpp/connection.h"
#include "client/cpp/consistency.h"
#include "core/runtime/status_macros.h"
#include "fmt/core.h"

namespace robustnn::client {
namespace {

using Service = Connection::Service;

template <typename Request>
Request RequestFor(const std::string& collection) {
  Request request;
  request.set_collection(collection);
  return request;
}

}  // namespace

v1::Vector ToVector(const Ratings& ratings) {
  v1::Vector vector;
  vector.mutable_named()->insert(ratings.begin(), ratings.end());
  return vector;
}

size_t LimitOf(const v1::SearchOptions& options) {
  constexpr size_t kDefaultLimit = 10;
  return options.has_limit() ? options.limit() : kDefaultLimit;
}

size_t MaxQueriesPerCall(const v1::SearchOptions& options, size_t dimension) {
  size_t results = limits::kBatchResults;
  if (options.explain()) results = std::min(results, limits::kExplainedCoordinates / std::max<size_t>(dimension, 1));
  if (options.with_payload()) results = std::min(results, limits::kMessageBytes / limits::kPayloadBytes);
  // A limit out of range is for the server to refuse.
  return std::max<size_t>(results / std::max<size_t>(LimitOf(options), 1), 1);
}

void AppendAnswers(v1::SearchBatchResponse more, v1::SearchBatchResponse& answers) {
  if (answers.counts().empty()) {
    answers = std::move(more);
    return;
  }
  if (!answers.within_factors().empty() || !more.within_factors().empty()) {
    answers.mutable_within_factors()->Resize(answers.ids_size(), 1);
    more.mutable_within_factors()->Resize(more.ids_size(), 1);
  }
  if (more.has_state()) MergeState(more.state(), *answers.mutable_state());
  more.clear_state();
  answers.MergeFrom(more);
}

Client::Client(const ClientOptions& options) : connection_(std::make_shared<Connection>(options)) {}

uint64_t Client::position() const { return connection_->demands().position(); }

void Client::set_position(uint64_t position) const { connection_->demands().set_position(position); }

absl::Status Client::CheckReady() const { return connection_->CheckHealth(""); }

absl::Status Client::CheckAlive() const { return connection_->CheckHealth("liveness"); }

absl::StatusOr<v1::DescribeServerResponse> Client::DescribeServer() const {
  return connection_->Call(&Service::DescribeServer, v1::DescribeServerRequest());
}

absl::StatusOr<v1::Collection> Client::CreateCollection(const std::string& collection,
                                                        const v1::CollectionSettings& settings) const {
  auto request = RequestFor<v1::CreateCollectionRequest>(collection);
  *request.mutable_settings() = settings;
  ASSIGN_OR_RETURN(const auto response, connection_->Call(&Service::CreateCollection, request, Repeat::kUnsafe));
  return response.collection();
}

absl::StatusOr<v1::Collection> Client::DescribeCollection(const std::string& collection) const {
  const auto request = RequestFor<v1::DescribeCollectionRequest>(collection);
  ASSIGN_OR_RETURN(const auto response, connection_->Call(&Service::DescribeCollection, request));
  return response.collection();
}

absl::StatusOr<std::vector<v1::Collection>> Client::ListCollections() const {
  ASSIGN_OR_RETURN(const auto response, connection_->Call(&Service::ListCollections, v1::ListCollectionsRequest()));
  return std::vector(response.collections().begin(), response.collections().end());
}

absl::Status Client::DropCollection(const std::string& collection) const {
  return connection_->Call(&Service::DropCollection, RequestFor<v1::DropCollectionRequest>(collection), Repeat::kUnsafe)
      .status();
}

absl::Status Client::UpdateAliases(const std::map<std::string, std::string>& set,
                                   std::span<const std::string> remove) const {
  v1::UpdateAliasesRequest request;
  request.mutable_set()->insert(set.begin(), set.end());
  request.mutable_remove()->Assign(remove.begin(), remove.end());
  return connection_->Call(&Service::UpdateAliases, request).status();
}

absl::StatusOr<Upserted> Client::Upsert(const std::string& collection, const Points& points) const {
  return client::Upsert(connection_, collection, points);
}

absl::StatusOr<Upserted> Client::Upsert(const std::string& collection, std::span<const v1::Point> points) const {
  return client::Upsert(connection_, collection, points);
}

Uploader Client::StartUpload(const std::string& collection) const { return {connection_, collection}; }

absl::StatusOr<v1::PatchResponse> Client::Patch(const std::string& collection,
                                                std::span<const v1::PointPatch> patches) const {
  auto request = RequestFor<v1::PatchRequest>(collection);
  request.mutable_patches()->Assign(patches.begin(), patches.end());
  return connection_->Call(&Service::Patch, request);
}

absl::StatusOr<v1::PatchResponse> Client::Patch(const std::string& collection, std::span<const std::string> ids,
                                                v1::SparseVectors ratings) const {
  auto request = RequestFor<v1::PatchRequest>(collection);
  request.mutable_ids()->Assign(ids.begin(), ids.end());
  *request.mutable_ratings() = std::move(ratings);
  return connection_->Call(&Service::Patch, request);
}

absl::StatusOr<uint64_t> Client::Delete(const std::string& collection, std::span<const std::string> ids) const {
  if (ids.empty()) return 0;
  auto request = RequestFor<v1::DeleteRequest>(collection);
  request.mutable_ids()->Assign(ids.begin(), ids.end());
  ASSIGN_OR_RETURN(const auto response, connection_->Call(&Service::Delete, request));
  return response.deleted();
}

absl::StatusOr<uint64_t> Client::Delete(const std::string& collection, const v1::Filter& filter) const {
  auto request = RequestFor<v1::DeleteRequest>(collection);
  *request.mutable_filter() = filter;
  ASSIGN_OR_RETURN(const auto response, connection_->Call(&Service::Delete, request));
  return response.deleted();
}

absl::StatusOr<v1::GetResponse> Client::Get(const std::string& collection, std::span<const std::string> ids,
                                            const v1::ReadOptions& options) const {
  auto request = RequestFor<v1::GetRequest>(collection);
  request.mutable_ids()->Assign(ids.begin(), ids.end());
  *request.mutable_options() = options;
  return connection_->Call(&Service::Get, request);
}

absl::StatusOr<uint64_t> Client::Count(const std::string& collection, const std::optional<v1::Filter>& filter) const {
  auto request = RequestFor<v1::CountRequest>(collection);
  if (filter) *request.mutable_filter() = *filter;
  ASSIGN_OR_RETURN(const auto response, connection_->Call(&Service::Count, request));
  return response.count();
}

absl::StatusOr<v1::ScrollResponse> Client::Scroll(const v1::ScrollRequest& request) const {
  return connection_->Call(&Service::Scroll, request);
}

absl::StatusOr<v1::Collection> Client::WaitUntilIndexed(const std::string& collection,
                                                        const std::function<void(double)>& on_progress) const {
  constexpr std::chrono::milliseconds kPollInterval(200);
  ASSIGN_OR_RETURN(v1::Collection state, DescribeCollection(collection));
  while (state.indexing()) {
    if (on_progress) on_progress(state.indexing_progress());
    std::this_thread::sleep_for(kPollInterval);
    ASSIGN_OR_RETURN(state, DescribeCollection(collection));
  }
  if (state.indexing_error().empty()) return state;
  return absl::InternalError(
      fmt::format("indexing failed, so searches will scan the new points: {}", state.indexing_error()));
}

absl::StatusOr<v1::SearchResponse> Client::Search(const std::string& collection, Vectors query,
                                                  const v1::SearchOptions& options) const {
  RETURN_IF_ERROR(query.Validate());
  if (query.rows() != 1) {
    return absl::InvalidArgumentError(fmt::format("Search takes one query, not {}; use SearchBatch", query.rows()));
  }
  auto request = RequestFor<v1::SearchRequest>(collection);
  *request.mutable_query() = query.ToVector();
  *request.mutable_options() = options;
  return connection_->Call(&Service::Search, request);
}

absl::StatusOr<v1::SearchResponse> Client::SearchById(const std::string& collection, const std::string& id,
                                                      const v1::SearchOptions& options) const {
  auto request = RequestFor<v1::SearchRequest>(collection);
  request.set_id(id);
  *request.mutable_options() = options;
  return connection_->Call(&Service::Search, request);
}

absl::StatusOr<v1::SearchBatchResponse> Client::SearchBatchById(const std::string& collection,
                                                                std::span<const std::string> ids,
                                                                const v1::SearchOptions& options) const {
  auto request = RequestFor<v1::SearchBatchRequest>(collection);
  request.mutable_ids()->Assign(ids.begin(), ids.end());
  *request.mutable_options() = options;
  return connection_->Call(&Service::SearchBatch, request);
}

absl::StatusOr<v1::SearchBatchResponse> Client::SearchBatch(const std::string& collection, Vectors queries,
                                                            const v1::SearchOptions& options) const {
  RETURN_IF_ERROR(queries.Validate());
  const size_t per_call = std::clamp<size_t>(connection_->options().batch_bytes / queries.row_bytes(), 1,
                                             MaxQueriesPerCall(options, queries.dimension()));
  auto request = RequestFor<v1::SearchBatchRequest>(collection);
  *request.mutable_options() = options;
  v1::SearchBatchResponse joined;
  for (size_t first = 0; first < queries.rows(); first += per_call) {
    *request.mutable_packed() = queries.Slice(first, per_call).ToPacked();
    absl::StatusOr<v1::SearchBatchResponse> part = connection_->Call(&Service::SearchBatch, request);
    if (!part.ok()) return InBatchFrom(first, part.status());
    AppendAnswers(*std::move(part), joined);
  }
  return joined;
}

absl::StatusOr<v1::SearchBatchResponse> Client::SearchBatch(const std::string& collection,
                                                            std::span<const v1::Vector> queries,
                                                            const v1::SearchOptions& options) const {
  auto request = RequestFor<v1::SearchBatchRequest>(collection);
  request.mutable_queries()->Assign(queries.begin(), queries.end());
  *request.mutable_options() = options;
  return connection_->Call(&Service::SearchBatch, request);
}

absl::StatusOr<v1::TuneResponse> Client::Tune(const std::string& collection, Vectors queries,
                                              const v1::SearchOptions& options) const {
  RETURN_IF_ERROR(queries.Validate());
  auto request = RequestFor<v1::TuneRequest>(collection);
  *request.mutable_packed() = queries.ToPacked();
  *request.mutable_options() = options;
  return connection_->Call(&Service::Tune, request);
}

absl::StatusOr<v1::RecommendResponse> Client::Recommend(const std::string& collection, const Ratings& ratings,
                                                        const v1::RecommendOptions& options) const {
  auto request = RequestFor<v1::RecommendRequest>(collection);
  request.mutable_ratings()->insert(ratings.begin(), ratings.end());
  *request.mutable_options() = options;
  return connection_->Call(&Service::Recommend, request);
}

absl::StatusOr<v1::RecommendResponse> Client::RecommendById(const std::string& collection, const std::string& id,
                                                            const v1::RecommendOptions& options) const {
  auto request = RequestFor<v1::RecommendRequest>(collection);
  request.set_id(id);
  *request.mutable_options() = options;
  return connection_->Call(&Service::Recommend, request);
}

absl::StatusOr<v1::RecommendBatchResponse> Client::RecommendBatch(const std::string& collection,
                                                                  std::span<const Ratings> visitors,
                                                                  const v1::RecommendOptions& options) const {
  auto request = RequestFor<v1::RecommendBatchRequest>(collection);
  for (const Ratings& ratings : visitors) *request.add_visitors() = ToVector(ratings);
  *request.mutable_options() = options;
  return connection_->Call(&Service::RecommendBatch, request);
}

absl::StatusOr<v1::RecommendBatchResponse> Client::RecommendBatchById(const std::string& collection,
                                                                      std::span<const std::string> ids,
                                                                      const v1::RecommendOptions& options) const {
  auto request = RequestFor<v1::RecommendBatchRequest>(collection);
  request.mutable_ids()->Assign(ids.begin(), ids.end());
  *request.mutable_options() = options;
  return connection_->Call(&Service::RecommendBatch, request);
}

absl::StatusOr<v1::CreateSnapshotResponse> Client::CreateSnapshot(const std::string& collection,
                                                                  const std::string& snapshot) const {
  auto request = RequestFor<v1::CreateSnapshotRequest>(collection);
  request.set_snapshot(snapshot);
  return connection_->Call(&Service::CreateSnapshot, request, Repeat::kUnsafe);
}

absl::StatusOr<std::vector<v1::Snapshot>> Client::ListSnapshots() const {
  ASSIGN_OR_RETURN(const auto response, connection_->Call(&Service::ListSnapshots, v1::ListSnapshotsRequest()));
  return std::vector(response.snapshots().begin(), response.snapshots().end());
}

absl::Status Client::DeleteSnapshot(const std::string& snapshot) const {
  v1::DeleteSnapshotRequest request;
  request.set_snapshot(snapshot);
  return connection_->Call(&Service::DeleteSnapshot, request, Repeat::kUnsafe).status();
}

absl::StatusOr<v1::Collection> Client::RestoreSnapshot(const std::string& collection, const std::string& snapshot,
                                                       bool replace) const {
  auto request = RequestFor<v1::RestoreSnapshotRequest>(collection);
  request.set_snapshot(snapshot);
  request.set_replace(replace);
  ASSIGN_OR_RETURN(const auto response, connection_->Call(&Service::RestoreSnapshot, request, Repeat::kUnsafe));
  return response.collection();
}

}  // namespace robustnn::client
