#ifndef ROBUSTNN_CLIENT_CPP_CLIENT_OPTIONS_H_
#define ROBUSTNN_CLIENT_CPP_CLIENT_OPTIONS_H_

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>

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

struct ClientOptions {
  // HOST:PORT, or any other gRPC target.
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
};

}  // namespace robustnn::client

#endif  // ROBUSTNN_CLIENT_CPP_CLIENT_OPTIONS_H_
