#ifndef ROBUSTNN_SERVER_GRPC_ENDPOINT_H_
#define ROBUSTNN_SERVER_GRPC_ENDPOINT_H_

#include <memory>

#include "absl/status/statusor.h"
#include "core/collection/catalog.h"
#include "prometheus/registry.h"
#include "server/admission_gate.h"
#include "server/listen_address.h"

namespace grpc {
class Server;
}  // namespace grpc

namespace robustnn::server {

class GrpcService;

// Serves the API, standard health and reflection on one address.
class GrpcEndpoint {
 public:
  // The references must outlive the endpoint.
  static absl::StatusOr<std::unique_ptr<GrpcEndpoint>> Start(const ListenAddress& address, Catalog& catalog,
                                                             AdmissionGate& gate, prometheus::Registry& registry);

  GrpcEndpoint(const GrpcEndpoint&) = delete;
  GrpcEndpoint& operator=(const GrpcEndpoint&) = delete;
  // Closes the port, cancels the calls that have not ended a moment later, and waits for their handlers.
  ~GrpcEndpoint();

  // With the port that was bound.
  const ListenAddress& address() const { return address_; }

  // Makes health answer NOT_SERVING from now on.
  void ReportNotServing();

 private:
  GrpcEndpoint(ListenAddress address, std::unique_ptr<GrpcService> service, std::unique_ptr<grpc::Server> server);

  const ListenAddress address_;
  const std::unique_ptr<GrpcService> service_;
  const std::unique_ptr<grpc::Server> server_;
};

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_GRPC_ENDPOINT_H_
