#ifndef ROBUSTNN_SERVER_LISTEN_ADDRESS_H_
#define ROBUSTNN_SERVER_LISTEN_ADDRESS_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace robustnn::server {

// One socket address to listen on.
struct ListenAddress {
  // Numeric, without brackets.
  std::string host;
  // 0 asks for any free port.
  uint16_t port = 0;

  bool IsIpv6() const { return host.find(':') != std::string::npos; }
  bool IsLoopback() const { return host.starts_with("127.") || host == "::1" || host.starts_with("::ffff:127."); }

  // "127.0.0.1:80" or "[::1]:80".
  std::string ToString() const;
};

// Reads HOST:PORT, [IPV6]:PORT, or a port alone, which means loopback. A host name becomes one
// address, IPv4 if it has any: given several, gRPC reports success once any of them binds, and
// two servers would then share `localhost`.
absl::StatusOr<ListenAddress> ResolveListenAddress(const std::string& text);

// A socket bound to `address`, which the caller must close.
absl::StatusOr<int> Bind(const ListenAddress& address);

// Says why `address` cannot be bound, if so. gRPC and the metrics exposer only say that it failed.
absl::Status CheckBindable(const ListenAddress& address);

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_LISTEN_ADDRESS_H_
