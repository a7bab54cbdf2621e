#include "client/cpp/client.h"

#include <algorithm>
#include <future>
#include <thread>
#include <utility>

#include "core/runtime/status_macros.h"
#include "fmt/core.h"
#include "grpc/health/v1/health.pb.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/generic/generic_stub.h"
#include "grpcpp/security/credentials.h"
#include "robustnn/v1/service.grpc.pb.h"

namespace robustnn::client {
namespace {

using Service = v1::RobustNN::Stub;
using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;

// A call refused with RESOURCE_EXHAUSTED has changed nothing, so it is safe to repeat.
// CreateCollection does not queue: it gets that code for a collection that cannot fit, which waiting will not cure.
constexpr const char* kRetryWhenBusy = R"({"methodConfig": [{
  "name": [{"service": "robustnn.v1.RobustNN", "method": "CreateCollection"}]}, {
  "name": [{"service": "robustnn.v1.RobustNN"}],
  "retryPolicy": {"maxAttempts": 5, "initialBackoff": "0.2s", "maxBackoff": "5s", "backoffMultiplier": 3,
                  "retryableStatusCodes": ["RESOURCE_EXHAUSTED"]}}]})";

bool IsLoopback(const std::string& address) {
  return address.starts_with("127.") || address.starts_with("localhost:") || address.starts_with("[::1]");
}

std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetServiceConfigJSON(kRetryWhenBusy);
  arguments.SetInt(GRPC_ARG_PER_RPC_RETRY_BUFFER_SIZE, limits::kMessageBytes);
  // gRPC would send even loopback traffic to $http_proxy.
  if (IsLoopback(address)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

template <typename Request>
Request RequestFor(const std::string& collection) {
  Request request;
  request.set_collection(collection);
  return request;
}

// How many of the leading points fit `batch_bytes`; at least one.
size_t PointsInBatch(std::span<const std::string> ids, size_t row_bytes, size_t batch_bytes) {
  constexpr size_t kIdFramingBytes = 3;
  size_t bytes = 0;
  for (size_t count = 0; count < ids.size(); ++count) {
    bytes += ids[count].size() + kIdFramingBytes + row_bytes;
    if (bytes > batch_bytes) return std::max<size_t>(count, 1);
  }
  return ids.size();
}

}  // namespace

size_t LimitOf(const v1::SearchOptions& options) {
  constexpr size_t kDefaultLimit = 10;
  return options.has_limit() ? options.limit() : kDefaultLimit;
}

size_t MaxQueriesPerCall(const v1::SearchOptions& options, size_t dimension) {
  size_t results = limits::kBatchResults;
  if (options.explain()) results = std::min(results, limits::kExplainedCoordinates / dimension);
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
  answers.MergeFrom(more);
}

absl::Status InBatchFrom(size_t first_row, const absl::Status& status) {
  if (first_row == 0 || !absl::IsInvalidArgument(status)) return status;
  return absl::InvalidArgumentError(
      fmt::format("{} (in the batch that starts at row {})", std::string(status.message()), first_row));
}

class Client::Connection {
 public:
  explicit Connection(ClientOptions options)
      : options_(std::move(options)), channel_(OpenChannel(options_.address)), service_(channel_) {}

  const std::string& address() const { return options_.address; }

  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Service::*method)(grpc::ClientContext*, const Request&, Response*),
                                const Request& request) const {
    return WithDeadline<Response>([&](grpc::ClientContext* context, Response* response) {
      return (service_.*method)(context, request, response);
    });
  }

  // One call does not justify compiling a stub for the health service.
  absl::StatusOr<HealthCheckResponse> CallHealthCheck() const {
    return WithDeadline<HealthCheckResponse>([&](grpc::ClientContext* context, HealthCheckResponse* response) {
      const HealthCheckRequest request;
      const auto done = std::make_shared<std::promise<grpc::Status>>();
      grpc::TemplatedGenericStub<HealthCheckRequest, HealthCheckResponse> stub(channel_);
      stub.UnaryCall(context, "/grpc.health.v1.Health/Check", {}, &request, response,
                     [done](const grpc::Status& status) { done->set_value(status); });
      return done->get_future().get();
    });
  }

 private:
  template <typename Response, typename Send>
  absl::StatusOr<Response> WithDeadline(const Send& send) const {
    grpc::ClientContext context;
    if (options_.timeout) context.set_deadline(std::chrono::system_clock::now() + *options_.timeout);
    Response response;
    const grpc::Status status = send(&context, &response);
    if (status.ok()) return response;
    return absl::Status(static_cast<absl::StatusCode>(status.error_code()), Explain(status));
  }

  // Failures that gRPC itself reports do not say which server was meant.
  std::string Explain(const grpc::Status& status) const {
    switch (status.error_code()) {
      case grpc::StatusCode::UNAVAILABLE:
        return fmt::format("no server answers at {}; check the address and that robustnn-server is running ({})",
                           address(), status.error_message());
      case grpc::StatusCode::DEADLINE_EXCEEDED:
        return fmt::format("the server at {} did not answer within the timeout", address());
      case grpc::StatusCode::UNIMPLEMENTED:
        return fmt::format("the server at {} lacks this call; it is not robustnn, or an older version", address());
      default:
        return status.error_message();
    }
  }

  const ClientOptions options_;
  const std::shared_ptr<grpc::Channel> channel_;
  // A stub is thread-safe, although its methods are not const.
  mutable Service service_;
};

Client::Client(const ClientOptions& options)
    : connection_(std::make_shared<Connection>(options)), batch_bytes_(options.batch_bytes) {}

absl::Status Client::CheckHealth() const {
  ASSIGN_OR_RETURN(const auto response, connection_->CallHealthCheck());
  if (response.status() == HealthCheckResponse::SERVING) return absl::OkStatus();
  return absl::UnavailableError(fmt::format("the server at {} is not serving", connection_->address()));
}

absl::StatusOr<v1::Collection> Client::CreateCollection(const std::string& collection,
                                                        const v1::CollectionSettings& settings) const {
  auto request = RequestFor<v1::CreateCollectionRequest>(collection);
  *request.mutable_settings() = settings;
  ASSIGN_OR_RETURN(const auto response, connection_->Call(&Service::CreateCollection, request));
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
  return connection_->Call(&Service::DropCollection, RequestFor<v1::DropCollectionRequest>(collection)).status();
}

absl::Status Client::AddPoints(const std::string& collection, std::span<const std::string> ids, Vectors vectors,
                               const std::function<void(size_t)>& on_stored) const {
  RETURN_IF_ERROR(vectors.Validate());
  if (ids.size() != vectors.rows()) {
    return absl::InvalidArgumentError(fmt::format("there are {} ids for {} vectors", ids.size(), vectors.rows()));
  }
  for (size_t first = 0; first < ids.size();) {
    const size_t count = PointsInBatch(ids.subspan(first), vectors.row_bytes(), batch_bytes_);
    auto request = RequestFor<v1::AddPointsRequest>(collection);
    for (const std::string& id : ids.subspan(first, count)) request.mutable_packed()->add_ids(id);
    *request.mutable_packed()->mutable_vectors() = vectors.Slice(first, count).ToPacked();
    RETURN_IF_ERROR(InBatchFrom(first, connection_->Call(&Service::AddPoints, request).status()));
    if (on_stored) on_stored(count);
    first += count;
  }
  return absl::OkStatus();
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

absl::StatusOr<v1::SearchBatchResponse> Client::SearchBatch(const std::string& collection, Vectors queries,
                                                            const v1::SearchOptions& options) const {
  RETURN_IF_ERROR(queries.Validate());
  const size_t per_call =
      std::clamp<size_t>(batch_bytes_ / queries.row_bytes(), 1, MaxQueriesPerCall(options, queries.dimension()));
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

absl::StatusOr<v1::TuneResponse> Client::Tune(const std::string& collection, Vectors queries,
                                              const v1::SearchOptions& options) const {
  RETURN_IF_ERROR(queries.Validate());
  auto request = RequestFor<v1::TuneRequest>(collection);
  *request.mutable_packed() = queries.ToPacked();
  *request.mutable_options() = options;
  return connection_->Call(&Service::Tune, request);
}

}  // namespace robustnn::client
