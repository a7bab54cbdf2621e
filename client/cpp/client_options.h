#ifndef ROBUSTNN_CLIENT_CPP_CLIENT_OPTIONS_H_
#define ROBUSTNN_CLIENT_CPP_CLIENT_OPTIONS_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "robustnn/v1/cluster.pb.h"

namespace robustnn::client {

// The files are PEM. Setting any field turns TLS on.
struct TlsOptions {
  bool enabled = false;
  // The authorities to trust instead of the system's.
  std::string ca_file;
  // For a server that asks who is calling.
  std::string client_cert_file;
  std::string client_key_file;
  // The name that the server's certificate must hold, if it is not the host in the address.
  std::string server_name;

  bool operator==(const TlsOptions&) const = default;
};

// Demands every write that the cluster has acknowledged. The first fresh answer replaces it with its own position.
inline constexpr uint64_t kLatestPosition = UINT64_MAX;

// What to ask of a cluster. A single node meets all of it.
struct ConsistencyOptions {
  // Whether each call demands the highest position that a write through this client returned.
  bool read_your_writes = true;
  // The position to demand from the start, such as that of another client's write.
  uint64_t min_position = 0;
  // Whether a read that demands kLatestPosition takes a stale answer while the database is out of reach.
  bool latest_may_be_stale = true;
  // Whether a read may leave out the shards that do not answer.
  bool allow_partial = false;
  // Told of each stale or partial answer, on the thread of its call, even if the method returns no `state`.
  std::function<void(const v1::ReadState&)> on_degraded;
};

struct ClientOptions {
  // HOST:PORT, or any other gRPC target. If it resolves to several nodes, they take the calls in turn.
  std::string address = "127.0.0.1:50051";
  TlsOptions tls;
  // Sent with every call, and readable on the network without TLS.
  std::string api_key;
  // The deadline of each call to the server, or of each batch of an upload; none if unset.
  std::optional<std::chrono::milliseconds> timeout;
  // How long to keep trying a call while the server is busy, loading or restarting, within `timeout`.
  std::chrono::milliseconds retry_for = std::chrono::seconds(10);
  // Upsert and SearchBatch split their input into calls of about this size. The default suits a server with
  // the least memory.
  size_t batch_bytes = size_t{1} << 20;
  ConsistencyOptions consistency;
};

}  // namespace robustnn::client

#endif  // ROBUSTNN_CLIENT_CPP_CLIENT_OPTIONS_H_
