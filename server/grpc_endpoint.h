#ifndef ROBUSTNN_SERVER_GRPC_ENDPOINT_H_
#define ROBUSTNN_SERVER_GRPC_ENDPOINT_H_

#include <cstddef>
#include <memory>

#include "absl/status/statusor.h"
#include "server/dispatcher.h"
#include "server/listen_address.h"

namespace grpc {
class Server;
class ServerCredentials;
}  // namespace grpc

namespace robustnn::server {

class GrpcService;

// Serves the API, standard health and reflection on one address. It starts alive but not ready.
class GrpcEndpoint {
 public:
  struct Options {
    ListenAddress address;
    std::shared_ptr<grpc::ServerCredentials> credentials;
    // gRPC slows senders as it nears this, and then cancels calls.
    size_t transport_bytes = 0;
  };

  // `dispatcher` must outlive the endpoint.
  static absl::StatusOr<std::unique_ptr<GrpcEndpoint>> Start(const Options& options, Dispatcher& dispatcher);

  GrpcEndpoint(const GrpcEndpoint&) = delete;
  GrpcEndpoint& operator=(const GrpcEndpoint&) = delete;
  // Closes the port, cancels the calls that have not ended a moment later, and waits for their handlers.
  ~GrpcEndpoint();

  // With the port that was bound.
  const ListenAddress& address() const { return address_; }

  // Sets the health of the server as a whole and of the API. That of "liveness" stays SERVING.
  void ReportReady(bool ready);

 private:
  GrpcEndpoint(ListenAddress address, std::shared_ptr<GrpcService> service, std::unique_ptr<grpc::Server> server);

  const ListenAddress address_;
  const std::shared_ptr<GrpcService> service_;
  const std::unique_ptr<grpc::Server> server_;
};

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_GRPC_ENDPOINT_H_
