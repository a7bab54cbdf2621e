#include "server/cluster/peers.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <optional>
#include <thread>
#include <utility>

#include "core/runtime/status_macros.h"
#include "fmt/core.h"
#include "google/protobuf/message.h"
#include "grpcpp/channel.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/generic/generic_stub.h"
#include "grpcpp/impl/codegen/proto_utils.h"
#include "prometheus/counter.h"
#include "prometheus/registry.h"

namespace robustnn::server {
namespace {

using std::chrono::milliseconds;
using std::chrono::steady_clock;
using Codec = grpc::SerializationTraits<google::protobuf::Message>;

// A replica that hangs is given up after these two together.
constexpr int kPingIntervalMs = 1000;
constexpr int kPingTimeoutMs = 2000;
constexpr int kConnectTimeoutMs = 2000;
constexpr int kFirstBackoffMs = 100;
constexpr int kLongestBackoffMs = 500;
constexpr int kLookUpIntervalMs = 1000;
// Longer than a backoff, so that a replica which is ready again is found.
constexpr milliseconds kPatience(800);
constexpr milliseconds kReadyPoll(5);
constexpr milliseconds kCancellationPoll(50);
// Beyond one for each target, since a target may stand for several replicas.
constexpr size_t kSpareAttempts = 2;

grpc::ChannelArguments ArgumentsFor(const PeerOptions& options) {
  grpc::ChannelArguments arguments;
  arguments.SetServiceConfigJSON(R"({"loadBalancingConfig": [{"round_robin": {}}],
                                     "healthCheckConfig": {"serviceName": "robustnn.v1.RobustNN"}})");
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kPingIntervalMs);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPingTimeoutMs);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // Despite its name, this is the time that one attempt to connect may take.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, kConnectTimeoutMs);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, kFirstBackoffMs);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kLongestBackoffMs);
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, kLookUpIntervalMs);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // The replica bounds its reply, and the call's pass what is parsed.
  arguments.SetMaxReceiveMessageSize(-1);
  if (!options.tls_name.empty()) arguments.SetSslTargetNameOverride(options.tls_name);
  return arguments;
}

// A connection that breaks in mid-call gives any of these.
bool IsUnanswered(const grpc::Status& status) {
  const grpc::StatusCode code = status.error_code();
  return code == grpc::StatusCode::UNAVAILABLE || code == grpc::StatusCode::CANCELLED ||
         code == grpc::StatusCode::UNKNOWN;
}

// As the caller of this node should see it.
absl::Status FailureOf(uint32_t shard, const grpc::Status& status) {
  absl::Status failure(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
  if (absl::IsInvalidArgument(failure) || absl::IsNotFound(failure)) return failure;
  if (IsUnanswered(status)) {
    return absl::UnavailableError(fmt::format("no replica of shard {} answers: {}", shard, status.error_message()));
  }
  if (absl::IsUnauthenticated(failure) || absl::IsPermissionDenied(failure)) {
    return absl::FailedPreconditionError(
        fmt::format("shard {} refuses this node's API key; give all nodes the same keys", shard));
  }
  return {failure.code(), fmt::format("shard {}: {}", shard, status.error_message())};
}

}  // namespace

struct Peers::Replicas {
  // The first target from `first` on that is ready or, with none by `until`, one that may yet be.
  size_t Pick(size_t first, steady_clock::time_point until) const {
    while (true) {
      size_t hopeful = first % targets.size();
      for (size_t i = 0; i < targets.size(); ++i) {
        const size_t target = (first + i) % targets.size();
        const grpc_connectivity_state state = targets[target]->GetState(/*try_to_connect=*/true);
        if (state == GRPC_CHANNEL_READY) return target;
        if (state != GRPC_CHANNEL_TRANSIENT_FAILURE) hopeful = target;
      }
      if (steady_clock::now() >= until) return hopeful;
      std::this_thread::sleep_for(kReadyPoll);
    }
  }

  std::vector<std::shared_ptr<grpc::Channel>> targets;
  std::atomic<size_t> turn = 0;
  prometheus::Counter* failures = nullptr;
};

Peers::Peers(const PeerOptions& options, AdmissionGate& reads, prometheus::Registry& registry)
    : shard_(options.shard), api_key_(options.api_key), reads_(reads) {
  auto& failures = prometheus::BuildCounter()
                       .Name("robustnn_shard_failures_total")
                       .Help("Questions to a shard that none of its replicas answered.")
                       .Register(registry);
  const grpc::ChannelArguments arguments = ArgumentsFor(options);
  for (uint32_t shard = 0; shard < shard_.count; ++shard) {
    Replicas& replicas = *shards_.emplace_back(std::make_unique<Replicas>());
    replicas.failures = &failures.Add({{"shard", std::to_string(shard)}});
    if (shard == shard_.index) continue;
    for (const std::string& target : options.addresses[shard]) {
      replicas.targets.push_back(grpc::CreateCustomChannel(target, options.credentials, arguments));
    }
  }
}

Peers::~Peers() = default;

struct Peers::Round::Errand {
  Replicas* replicas = nullptr;
  grpc::ByteBuffer request;
  size_t next_target = 0;
  size_t attempts = 0;
  // Of the latest attempt.
  std::optional<grpc::ClientContext> context;
  grpc::ByteBuffer reply;
  grpc::Status status;
};

struct Peers::Round::State {
  grpc::CompletionQueue queue;
  std::map<uint32_t, Errand> errands;
  size_t unfinished = 0;
  steady_clock::time_point patient_until;
};

Peers::Round::Round(const Peers& peers, const std::string& method, std::chrono::system_clock::time_point deadline,
                    bool patient)
    : peers_(peers),
      path_("/robustnn.v1.RobustNN/" + method),
      deadline_(deadline),
      patient_(patient),
      state_(std::make_unique<State>()) {}

Peers::Round::~Round() {
  for (auto& [shard, errand] : state_->errands) {
    if (state_->unfinished > 0 && errand.context) errand.context->TryCancel();
  }
  state_->queue.Shutdown();
  void* tag = nullptr;
  for (bool ok = false; state_->queue.Next(&tag, &ok);) {
  }
}

void Peers::Round::Send(uint32_t shard, const google::protobuf::Message& request) {
  if (state_->errands.empty() && patient_) state_->patient_until = steady_clock::now() + kPatience;
  Errand& errand = state_->errands[shard];
  errand.replicas = peers_.shards_[shard].get();
  errand.next_target = errand.replicas->turn++;
  bool owned = false;
  errand.status = Codec::Serialize(request, &errand.request, &owned);
  if (errand.status.ok()) Start(errand);
}

void Peers::Round::Start(Errand& errand) {
  const size_t target = errand.replicas->Pick(errand.next_target, state_->patient_until);
  errand.next_target = target + 1;
  ++errand.attempts;
  grpc::ClientContext& context = errand.context.emplace();
  context.set_deadline(deadline_);
  if (!peers_.api_key_.empty()) context.AddMetadata("authorization", "Bearer " + peers_.api_key_);
  // The context owns the call.
  const auto call = grpc::GenericStub(errand.replicas->targets[target])
                        .PrepareUnaryCall(&context, path_, errand.request, &state_->queue);
  call->StartCall();
  call->Finish(&errand.reply, &errand.status, &errand);
  ++state_->unfinished;
}

absl::Status Peers::Round::Await(const Cancellation& cancellation) {
  while (state_->unfinished > 0) {
    if (cancellation.Requested()) return absl::CancelledError("the call was cancelled");
    void* tag = nullptr;
    bool ok = false;
    const auto poll = std::chrono::system_clock::now() + kCancellationPoll;
    if (state_->queue.AsyncNext(&tag, &ok, poll) != grpc::CompletionQueue::GOT_EVENT) continue;
    --state_->unfinished;
    Errand& errand = *static_cast<Errand*>(tag);
    if (!IsUnanswered(errand.status)) continue;
    if (errand.attempts < errand.replicas->targets.size() + kSpareAttempts) {
      Start(errand);
    } else {
      errand.replicas->failures->Increment();
    }
  }
  return absl::OkStatus();
}

absl::Status Peers::Round::Receive(uint32_t shard, absl::FunctionRef<absl::Status(size_t bytes)> admit,
                                   google::protobuf::Message& reply) {
  Errand& errand = state_->errands.at(shard);
  if (!errand.status.ok()) return FailureOf(shard, errand.status);
  RETURN_IF_ERROR(admit(errand.reply.Length()));
  const grpc::Status parsed = Codec::Deserialize(&errand.reply, &reply);
  return parsed.ok() ? absl::OkStatus() : FailureOf(shard, parsed);
}

}  // namespace robustnn::server
