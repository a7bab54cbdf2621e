#include "server/grpc_exchange.h"

#include "core/runtime/refusal.h"
#include "grpcpp/impl/codegen/proto_utils.h"
#include "grpcpp/support/proto_buffer_reader.h"
#include "server/message_weight.h"

namespace robustnn::server {
namespace {

using Codec = grpc::SerializationTraits<google::protobuf::Message>;

}  // namespace

absl::StatusOr<size_t> GrpcExchange::Weigh(const google::protobuf::Descriptor& type, size_t enough) {
  if (!request_.Valid()) return Invalid("the call has no request; send one {}", type.full_name());
  grpc::ProtoBufferReader reader(&request_);
  return WeighMessage(reader, request_.Length(), type, enough);
}

absl::Status GrpcExchange::Parse(google::protobuf::Message& request) {
  // This clears the buffer.
  return Codec::Deserialize(&request_, &request).ok() ? absl::OkStatus() : Malformed(*request.GetDescriptor());
}

absl::Status GrpcExchange::Reply(const google::protobuf::Message& response) {
  bool owned = false;
  if (Codec::Serialize(response, &response_, &owned).ok()) return absl::OkStatus();
  return absl::ResourceExhaustedError("the reply is too large to encode; ask for less at once");
}

}  // namespace robustnn::server
