#ifndef ROBUSTNN_SERVER_HTTP_HTTP_ENDPOINT_H_
#define ROBUSTNN_SERVER_HTTP_HTTP_ENDPOINT_H_

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/dispatcher.h"
#include "server/listen_address.h"
#include "server/tls.h"

namespace robustnn::server {

struct HttpOptions {
  ListenAddress address;
  TlsPem tls;
  // What Host may say, beside localhost and addresses.
  std::vector<std::string> hosts;
  // For all the requests that are arriving or being served.
  size_t body_bytes = 0;
};

// Serves each unary method as POST /v1/METHOD with JSON, and the console. Destroying it closes the
// connections, which cancels their calls, and waits for those.
class HttpEndpoint {
 public:
  // `dispatcher` must outlive it.
  static absl::StatusOr<std::unique_ptr<HttpEndpoint>> Start(HttpOptions options, Dispatcher& dispatcher);

  virtual ~HttpEndpoint() = default;

  // With the port that was bound.
  virtual std::string url() const = 0;
};

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_HTTP_HTTP_ENDPOINT_H_
