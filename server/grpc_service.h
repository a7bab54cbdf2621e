#ifndef ROBUSTNN_SERVER_GRPC_SERVICE_H_
#define ROBUSTNN_SERVER_GRPC_SERVICE_H_

#include <deque>
#include <string>

#include "grpcpp/impl/service_type.h"
#include "server/dispatcher.h"

namespace robustnn::server {

// Offers every method to gRPC with its request unparsed, which the generated service cannot do.
//
// Methods that may block use the synchronous API, where a call runs on the thread that received it.
// A burst can use up those threads, so the others use the callback API, as health does.
class GrpcService final : public grpc::Service {
 public:
  // `dispatcher` must outlive the service.
  explicit GrpcService(Dispatcher& dispatcher);

 private:
  // gRPC keeps pointers to these.
  std::deque<std::string> paths_;
};

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_GRPC_SERVICE_H_
