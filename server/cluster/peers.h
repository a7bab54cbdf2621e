#ifndef ROBUSTNN_SERVER_CLUSTER_PEERS_H_
#define ROBUSTNN_SERVER_CLUSTER_PEERS_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/records/shard.h"
#include "core/runtime/cancellation.h"
#include "server/admission_gate.h"

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace grpc {
class ChannelCredentials;
}  // namespace grpc

namespace prometheus {
class Registry;
}  // namespace prometheus

namespace robustnn::server {

struct PeerOptions {
  Shard shard;
  // The gRPC targets of each shard. A target may resolve to several replicas, and the node's own are unused.
  std::vector<std::vector<std::string>> addresses;
  std::shared_ptr<grpc::ChannelCredentials> credentials;
  // These two may be empty.
  std::string tls_name;
  std::string api_key;
};

// The connections from one node of a cluster to the replicas of the other shards. Thread-safe.
class Peers {
 public:
  class Round;

  // `reads` and `registry` must outlive it. It connects when it is first used.
  Peers(const PeerOptions& options, AdmissionGate& reads, prometheus::Registry& registry);
  ~Peers();

  Shard shard() const { return shard_; }
  // What a question to the node's own shard must pass, like one from another node.
  AdmissionGate& reads() const { return reads_; }

 private:
  struct Replicas;

  const Shard shard_;
  const std::string api_key_;
  AdmissionGate& reads_;
  std::vector<std::unique_ptr<Replicas>> shards_;
};

// Concurrent calls of one method, each to some replica of its shard. One that gets no answer is sent again to
// another, so it must be harmless to repeat. For one thread. Destroying it cancels those unfinished.
class Peers::Round {
 public:
  // If `patient`, a shard with no replica ready has a moment to get one.
  Round(const Peers& peers, const std::string& method, std::chrono::system_clock::time_point deadline, bool patient);
  ~Round();

  // At most once for each shard.
  void Send(uint32_t shard, const google::protobuf::Message& request);
  // Returns once every call has ended, or with CANCELLED.
  absl::Status Await(const Cancellation& cancellation);
  // Then parses a reply, if `admit` accepts its size. UNAVAILABLE if no replica answered.
  absl::Status Receive(uint32_t shard, absl::FunctionRef<absl::Status(size_t bytes)> admit,
                       google::protobuf::Message& reply);

 private:
  struct Errand;
  struct State;

  void Start(Errand& errand);

  const Peers& peers_;
  const std::string path_;
  const std::chrono::system_clock::time_point deadline_;
  const bool patient_;
  const std::unique_ptr<State> state_;
};

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_CLUSTER_PEERS_H_
