#ifndef ROBUSTNN_SERVER_GRPC_EXCHANGE_H_
#define ROBUSTNN_SERVER_GRPC_EXCHANGE_H_

#include <cstddef>

#include "grpcpp/support/byte_buffer.h"
#include "server/exchange.h"

namespace robustnn::server {

// A request and its reply as binary protobuf in gRPC's buffers, which must outlive this.
class GrpcExchange final : public Exchange {
 public:
  GrpcExchange(grpc::ByteBuffer& request, grpc::ByteBuffer& response) : request_(request), response_(response) {}

  size_t request_bytes() const override { return request_.Length(); }
  absl::StatusOr<size_t> Weigh(const google::protobuf::Descriptor& type, size_t enough) override;
  absl::Status Parse(google::protobuf::Message& request) override;
  absl::Status Reply(const google::protobuf::Message& response) override;

 private:
  grpc::ByteBuffer& request_;
  grpc::ByteBuffer& response_;
};

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_GRPC_EXCHANGE_H_
