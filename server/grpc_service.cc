#include "server/grpc_service.h"

#include <string_view>

#include "core/runtime/status_macros.h"
#include "fmt/core.h"
#include "grpcpp/impl/codegen/server_callback_handlers.h"
#include "grpcpp/server_context.h"
#include "grpcpp/support/method_handler.h"
#include "grpcpp/support/server_callback.h"
#include "grpcpp/support/sync_stream.h"
#include "server/caller_watch.h"
#include "server/grpc_exchange.h"

namespace robustnn::server {
namespace {

using grpc::ByteBuffer;
// These are what generated services are made of.
using grpc::internal::MethodHandler;
using grpc::internal::RpcMethod;
using Stream = grpc::ServerReaderWriter<ByteBuffer, ByteBuffer>;

// Abseil's codes are gRPC's, number for number.
grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
}

std::string_view AuthorizationOf(const grpc::ServerContextBase& context) {
  const auto& metadata = context.client_metadata();
  const auto entry = metadata.find("authorization");
  return entry == metadata.end() ? std::string_view() : std::string_view(entry->second.data(), entry->second.size());
}

absl::Status ServeMessage(Dispatcher& dispatcher, const Method& method, const grpc::ServerContextBase& context,
                          const ByteBuffer& request, ByteBuffer& response) {
  CallerWatch caller(context.deadline(), [&context] { return context.IsCancelled(); });
  // The buffer is this call's own. Freeing it once parsed makes room in the transport's quota.
  GrpcExchange exchange(const_cast<ByteBuffer&>(request), response);
  return dispatcher.Serve(method, AuthorizationOf(context), caller, exchange);
}

absl::Status ServeStream(Dispatcher& dispatcher, const Method& method, const grpc::ServerContext& context,
                         Stream& stream) {
  ASSIGN_OR_RETURN(const Pass open, dispatcher.OpenStream(method, AuthorizationOf(context)));
  for (ByteBuffer request; stream.Read(&request);) {
    ByteBuffer response;
    RETURN_IF_ERROR(ServeMessage(dispatcher, method, context, request, response));
    if (!stream.Write(response)) return absl::CancelledError();
  }
  return absl::OkStatus();
}

MethodHandler* NewUnaryHandler(Dispatcher& dispatcher, const Method& method) {
  return new grpc::internal::RpcMethodHandler<Dispatcher, ByteBuffer, ByteBuffer>(
      [&method](Dispatcher* target, grpc::ServerContext* context, const ByteBuffer* request, ByteBuffer* response) {
        return ToGrpc(ServeMessage(*target, method, *context, *request, *response));
      },
      &dispatcher);
}

MethodHandler* NewStreamHandler(Dispatcher& dispatcher, const Method& method) {
  return new grpc::internal::BidiStreamingHandler<Dispatcher, ByteBuffer, ByteBuffer>(
      [&method](Dispatcher* target, grpc::ServerContext* context, Stream* stream) {
        return ToGrpc(ServeStream(*target, method, *context, *stream));
      },
      &dispatcher);
}

MethodHandler* NewCallbackHandler(Dispatcher& dispatcher, const Method& method) {
  return new grpc::internal::CallbackUnaryHandler<ByteBuffer, ByteBuffer>(
      [&dispatcher, &method](grpc::CallbackServerContext* context, const ByteBuffer* request, ByteBuffer* response) {
        grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
        reactor->Finish(ToGrpc(ServeMessage(dispatcher, method, *context, *request, *response)));
        return reactor;
      });
}

}  // namespace

GrpcService::GrpcService(Dispatcher& dispatcher) {
  for (const Method& method : Methods()) {
    const google::protobuf::MethodDescriptor& descriptor = *method.descriptor;
    paths_.push_back(fmt::format("/{}/{}", descriptor.service()->full_name(), descriptor.name()));
    const bool streams = descriptor.client_streaming();
    AddMethod(new grpc::internal::RpcServiceMethod(
        paths_.back().c_str(), streams ? RpcMethod::BIDI_STREAMING : RpcMethod::NORMAL_RPC,
        streams ? NewStreamHandler(dispatcher, method) : NewUnaryHandler(dispatcher, method)));
    if (method.GateOn(dispatcher.backend()) == &Gates::inspections) {
      MarkMethodRawCallback(descriptor.index(), NewCallbackHandler(dispatcher, method));
    }
  }
}

}  // namespace robustnn::server
