#include "client/cpp/uploader.h"

#include <algorithm>
#include <utility>

#include "client/cpp/connection.h"
#include "core/collection/limits.h"
#include "core/runtime/status_macros.h"
#include "fmt/core.h"

namespace robustnn::client {
namespace {

// One being stored, and one that has arrived behind it.
constexpr size_t kBatchesInFlight = 2;
constexpr size_t kFramingBytes = 4;

absl::Status Validate(const Points& points) {
  RETURN_IF_ERROR(points.vectors.Validate());
  const size_t ids = points.ids.size();
  if (ids != points.vectors.rows()) {
    return absl::InvalidArgumentError(fmt::format("there are {} ids for {} vectors", ids, points.vectors.rows()));
  }
  if (points.payloads.empty() || points.payloads.size() == ids) return absl::OkStatus();
  return absl::InvalidArgumentError(
      fmt::format("there are {} payloads for {} ids; give one for each, or none", points.payloads.size(), ids));
}

using PointList = std::span<const v1::Point>;

size_t RowsIn(const Points& points) { return points.ids.size(); }
size_t RowsIn(PointList points) { return points.size(); }
size_t RowsIn(const v1::UpsertRequest& batch) { return batch.packed().ids_size() + batch.points_size(); }

size_t RowBytes(const Points& points, size_t row) {
  const size_t payload = points.payloads.empty() ? 0 : points.payloads[row].ByteSizeLong() + kFramingBytes;
  return points.ids[row].size() + kFramingBytes + points.vectors.row_bytes() + payload;
}
size_t RowBytes(PointList points, size_t row) { return points[row].ByteSizeLong() + kFramingBytes; }

// How many of the points from `first` fit `batch_bytes`; at least one.
template <typename Rows>
size_t PointsInBatch(const Rows& points, size_t first, size_t batch_bytes) {
  const size_t end = std::min(RowsIn(points), first + limits::kBatchPoints);
  size_t bytes = 0;
  for (size_t row = first; row < end; ++row) {
    bytes += RowBytes(points, row);
    if (bytes > batch_bytes) return std::max<size_t>(row - first, 1);
  }
  return end - first;
}

v1::UpsertRequest Pack(const std::string& collection, PointList points, size_t first, size_t count) {
  v1::UpsertRequest batch;
  batch.set_collection(collection);
  for (const v1::Point& point : points.subspan(first, count)) *batch.add_points() = point;
  return batch;
}

v1::UpsertRequest Pack(const std::string& collection, const Points& points, size_t first, size_t count) {
  v1::UpsertRequest batch;
  batch.set_collection(collection);
  v1::PackedPoints& packed = *batch.mutable_packed();
  for (size_t row = first; row < first + count; ++row) {
    packed.add_ids(points.ids[row]);
    if (!points.payloads.empty()) *packed.add_payloads() = points.payloads[row];
  }
  *packed.mutable_vectors() = points.vectors.Slice(first, count).ToPacked();
  return batch;
}

size_t Replaced(size_t rows, const v1::UpsertResponse& response) {
  return rows - response.upserted() + response.replaced();
}

template <typename Rows>
absl::StatusOr<Upserted> UpsertRows(std::shared_ptr<const Connection> connection, const std::string& collection,
                                    const Rows& points) {
  const size_t rows = RowsIn(points);
  // A server has fewer places for streams than for calls.
  if (rows > 0 && PointsInBatch(points, 0, connection->options().batch_bytes) == rows) {
    ASSIGN_OR_RETURN(const auto response,
                     connection->Call(&Connection::Service::Upsert, Pack(collection, points, 0, rows)));
    return Upserted{.rows = rows, .replaced = Replaced(rows, response)};
  }
  Uploader uploader(std::move(connection), collection);
  RETURN_IF_ERROR(uploader.Add(points));
  RETURN_IF_ERROR(uploader.Finish());
  return uploader.stored();
}

}  // namespace

// A blocking UpsertStream. gRPC's own has one deadline for its whole life, which no long upload could meet.
class Uploader::Stream {
 public:
  explicit Stream(const Connection& connection)
      : context_(connection.NewContext(Connection::Deadline::max())),
        call_(connection.service().PrepareAsyncUpsertStream(context_.get(), &queue_)) {}

  // For the operations that follow. Passing it ends the stream.
  void set_deadline(Connection::Deadline deadline) { deadline_ = deadline; }

  // Each is false if the stream has ended.
  bool Write(const v1::UpsertRequest& request) {
    if (!std::exchange(started_, true)) {
      call_->StartCall(this);
      if (!Await()) return false;
    }
    call_->Write(request, this);
    return Await();
  }
  bool Read(v1::UpsertResponse& response) {
    call_->Read(&response, this);
    return Await();
  }

  grpc::Status Close() {
    call_->WritesDone(this);
    Await();
    grpc::Status status;
    call_->Finish(&status, this);
    Await();
    return timed_out_ ? grpc::Status(grpc::StatusCode::DEADLINE_EXCEEDED, "") : status;
  }

 private:
  bool Await() {
    void* tag = nullptr;
    bool ok = false;
    if (queue_.AsyncNext(&tag, &ok, deadline_) == grpc::CompletionQueue::TIMEOUT) {
      timed_out_ = true;
      context_->TryCancel();
      queue_.Next(&tag, &ok);
    }
    return ok;
  }

  grpc::CompletionQueue queue_;
  const std::unique_ptr<grpc::ClientContext> context_;
  const std::unique_ptr<grpc::ClientAsyncReaderWriter<v1::UpsertRequest, v1::UpsertResponse>> call_;
  Connection::Deadline deadline_;
  bool started_ = false;
  bool timed_out_ = false;
};

Uploader::Uploader(std::shared_ptr<const Connection> connection, std::string collection)
    : connection_(std::move(connection)), collection_(std::move(collection)) {}

Uploader::~Uploader() = default;

template <typename Rows>
absl::Status Uploader::AddInBatches(const Rows& points) {
  for (size_t first = 0; status_.ok() && first < RowsIn(points);) {
    const size_t count = PointsInBatch(points, first, connection_->options().batch_bytes);
    batches_.push_back(Pack(collection_, points, first, count));
    *batches_.back().mutable_consistency() = connection_->demands().Next();
    status_ = Exchange(kBatchesInFlight - 1);
    first += count;
  }
  return status_;
}

absl::Status Uploader::Add(const Points& points) {
  status_.Update(Validate(points));
  return AddInBatches(points);
}

absl::Status Uploader::Add(PointList points) { return AddInBatches(points); }

absl::Status Uploader::Finish() {
  if (status_.ok() && !batches_.empty()) status_ = Exchange(0);
  return status_;
}

size_t Uploader::unconfirmed() const {
  size_t rows = 0;
  for (const v1::UpsertRequest& batch : batches_) rows += RowsIn(batch);
  return rows;
}

absl::Status Uploader::Exchange(size_t keep) {
  const absl::Status status = connection_->Retry(Repeat::kSafe, [&](Connection::Deadline deadline) {
    if (stream_ == nullptr) stream_ = std::make_unique<Stream>(*connection_);
    stream_->set_deadline(deadline);
    // A stream that has ended may still hold replies.
    const size_t allowed = SendWaiting() ? keep : 0;
    while (batches_.size() > allowed && ConfirmOldest()) {
    }
    if (allowed > 0 && batches_.size() <= allowed) return grpc::Status::OK;
    const grpc::Status ending = std::exchange(stream_, nullptr)->Close();
    sent_ = 0;
    if (batches_.empty()) return grpc::Status::OK;
    return ending.ok() ? grpc::Status(grpc::StatusCode::UNAVAILABLE, "it ended the upload early") : ending;
  });
  return InBatchFrom(stored_.rows, status);
}

bool Uploader::SendWaiting() {
  while (sent_ < batches_.size() && stream_->Write(batches_[sent_])) ++sent_;
  return sent_ == batches_.size();
}

bool Uploader::ConfirmOldest() {
  v1::UpsertResponse response;
  if (sent_ == 0 || !stream_->Read(response)) return false;
  connection_->demands().Learn(batches_.front().consistency(), response.state(), /*is_write=*/true);
  const size_t rows = RowsIn(batches_.front());
  stored_.rows += rows;
  stored_.replaced += Replaced(rows, response);
  batches_.pop_front();
  --sent_;
  return true;
}

absl::StatusOr<Upserted> Upsert(std::shared_ptr<const Connection> connection, const std::string& collection,
                                const Points& points) {
  RETURN_IF_ERROR(Validate(points));
  return UpsertRows(std::move(connection), collection, points);
}

absl::StatusOr<Upserted> Upsert(std::shared_ptr<const Connection> connection, const std::string& collection,
                                PointList points) {
  return UpsertRows(std::move(connection), collection, points);
}

absl::Status InBatchFrom(size_t first_row, const absl::Status& status) {
  if (first_row == 0 || !absl::IsInvalidArgument(status)) return status;
  return absl::InvalidArgumentError(
      fmt::format("{} (in the batch that starts at row {})", std::string(status.message()), first_row));
}

}  // namespace robustnn::client
