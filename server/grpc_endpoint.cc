#include "server/grpc_endpoint.h"

#include <chrono>
#include <cstdint>
#include <future>
#include <utility>
#include <vector>

#include "core/runtime/status_macros.h"
#include "fmt/core.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/impl/server_initializer.h"
#include "grpcpp/resource_quota.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "grpcpp/support/server_interceptor.h"
#include "robustnn/v1/service.grpc.pb.h"
#include "server/grpc_service.h"

namespace robustnn::server {
namespace {

using grpc::experimental::ServerInterceptorFactoryInterface;

// For what does not pass a gate: polling, refusals and reflection.
constexpr int kSpareThreads = 64;
// Lets the last replies leave. Health watchers and idle streams would never let a shutdown end by itself.
constexpr std::chrono::seconds kFlushTime(1);
// Finds clients that vanished, whose streams would keep their places.
constexpr std::chrono::milliseconds kKeepalive = std::chrono::minutes(1);
// Clients and peers ping to find a server that hangs.
constexpr std::chrono::milliseconds kShortestPingInterval(500);
// A gRPC client looks a name up again only when a connection ends, and would never find a new replica.
constexpr std::chrono::milliseconds kClusterConnectionAge = std::chrono::minutes(5);

// gRPC's health service says SERVING from the moment that it exists, and cannot be told otherwise until
// the server has started. This holds back the calls that arrive in between.
class HoldCalls final : public ServerInterceptorFactoryInterface {
 public:
  explicit HoldCalls(std::future<void> until) : until_(std::move(until)) {}

  grpc::experimental::Interceptor* CreateServerInterceptor(grpc::experimental::ServerRpcInfo* /*call*/) override {
    until_.wait();
    return nullptr;
  }

 private:
  const std::shared_future<void> until_;
};

// A builder that sees a callback method leaves all polling to the callback threads, and in gRPC 1.51 those sleep
// for 100 ms after each second without such a call, which stalls every other. It does not see those of a plugin.
class RegisterLate final : public grpc::ServerBuilderOption, public grpc::ServerBuilderPlugin {
 public:
  explicit RegisterLate(std::shared_ptr<grpc::Service> service) : service_(std::move(service)) {}

  void UpdatePlugins(std::vector<std::unique_ptr<grpc::ServerBuilderPlugin>>* plugins) override {
    plugins->push_back(std::make_unique<RegisterLate>(service_));
  }
  void InitServer(grpc::ServerInitializer* server) override { server->RegisterService(service_); }
  bool has_sync_methods() const override { return true; }
  std::string name() override { return "robustnn"; }

  void UpdateArguments(grpc::ChannelArguments* /*arguments*/) override {}
  void Finish(grpc::ServerInitializer* /*server*/) override {}
  void ChangeArguments(const std::string& /*name*/, void* /*value*/) override {}

 private:
  const std::shared_ptr<grpc::Service> service_;
};

void HoldCallsUntil(std::future<void> until, grpc::ServerBuilder& builder) {
  std::vector<std::unique_ptr<ServerInterceptorFactoryInterface>> factories;
  factories.push_back(std::make_unique<HoldCalls>(std::move(until)));
  builder.experimental().SetInterceptorCreators(std::move(factories));
}

void BoundResources(const Dispatcher& dispatcher, size_t transport_bytes, grpc::ServerBuilder& builder) {
  builder.SetMaxReceiveMessageSize(static_cast<int>(dispatcher.backend().message_bytes));
  const Gates& gates = dispatcher.gates();
  const auto threads = static_cast<int>(gates.MostThreads()) + kSpareThreads;
  builder.SetResourceQuota(grpc::ResourceQuota("robustnn").Resize(transport_bytes).SetMaxThreads(threads));
  // A thread that ends a call exits if this many are idle. At gRPC's default of 2, a few concurrent
  // clients have threads created and destroyed all the time.
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS,
                              static_cast<int>(gates.reads.limits().running) + kSpareThreads);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, static_cast<int>(kKeepalive.count()));
}

void KeepConnections(const Backend& backend, grpc::ServerBuilder& builder) {
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             static_cast<int>(kShortestPingInterval.count()));
  if (backend.peers == nullptr) return;
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS, static_cast<int>(kClusterConnectionAge.count()));
}

// gRPC would inflate a message up to a thousandfold before checking its size, or its sender's key.
void RefuseCompression(grpc::ServerBuilder& builder) {
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
}

}  // namespace

absl::StatusOr<std::unique_ptr<GrpcEndpoint>> GrpcEndpoint::Start(const Options& options, Dispatcher& dispatcher) {
  const ListenAddress& address = options.address;
  RETURN_IF_ERROR(CheckBindable(address));
  // Both apply to the builders made afterwards.
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();

  auto service = std::make_shared<GrpcService>(dispatcher);
  grpc::ServerBuilder builder;
  builder.SetOption(std::make_unique<RegisterLate>(service));
  BoundResources(dispatcher, options.transport_bytes, builder);
  KeepConnections(dispatcher.backend(), builder);
  RefuseCompression(builder);
  std::promise<void> health_is_set;
  HoldCallsUntil(health_is_set.get_future(), builder);
  // With SO_REUSEPORT, a second server would silently take a share of the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  int port = 0;
  builder.AddListeningPort(address.ToString(), options.credentials, &port);
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr) return absl::UnavailableError(fmt::format("cannot listen on {}", address.ToString()));

  server->GetHealthCheckService()->SetServingStatus("liveness", true);
  std::unique_ptr<GrpcEndpoint> endpoint(new GrpcEndpoint({.host = address.host, .port = static_cast<uint16_t>(port)},
                                                          std::move(service), std::move(server)));
  endpoint->ReportReady(false);
  health_is_set.set_value();
  return endpoint;
}

GrpcEndpoint::GrpcEndpoint(ListenAddress address, std::shared_ptr<GrpcService> service,
                           std::unique_ptr<grpc::Server> server)
    : address_(std::move(address)), service_(std::move(service)), server_(std::move(server)) {}

GrpcEndpoint::~GrpcEndpoint() { server_->Shutdown(std::chrono::system_clock::now() + kFlushTime); }

void GrpcEndpoint::ReportReady(bool ready) {
  for (const char* name : {"", v1::RobustNN::service_full_name()}) {
    server_->GetHealthCheckService()->SetServingStatus(name, ready);
  }
}

}  // namespace robustnn::server
