#include "server/grpc_endpoint.h"

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "core/collection/limits.h"
#include "core/runtime/status_macros.h"
#include "fmt/core.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/resource_quota.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "server/grpc_service.h"

namespace robustnn::server {
namespace {

// For connections and the requests still arriving on them; the gate bounds those that have arrived.
constexpr size_t kTransportBytes = size_t{1} << 30;
// For what does not pass the gate: polling, refusals, reflection, creating and dropping.
constexpr int kSpareThreads = 64;
// Lets the last replies leave. Health watchers and idle clients would never let a shutdown end by itself.
constexpr std::chrono::seconds kFlushTime(1);

void BoundResources(const AdmissionLimits& limits, grpc::ServerBuilder& builder) {
  builder.SetMaxReceiveMessageSize(limits::kMessageBytes);
  // Each running or waiting call holds a thread.
  const auto threads = static_cast<int>(limits.running + limits.waiting) + kSpareThreads;
  builder.SetResourceQuota(grpc::ResourceQuota("robustnn").Resize(kTransportBytes).SetMaxThreads(threads));
  // A thread that ends a call exits if this many are idle. At gRPC's default of 2, a few concurrent
  // clients have threads created and destroyed all the time.
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, static_cast<int>(limits.running) + kSpareThreads);
}

}  // namespace

absl::StatusOr<std::unique_ptr<GrpcEndpoint>> GrpcEndpoint::Start(const ListenAddress& address, Catalog& catalog,
                                                                  AdmissionGate& gate, prometheus::Registry& registry) {
  RETURN_IF_ERROR(CheckBindable(address));
  // Both apply to the builders made afterwards.
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();

  auto service = std::make_unique<GrpcService>(catalog, gate, registry);
  grpc::ServerBuilder builder;
  builder.RegisterService(service.get());
  BoundResources(gate.limits(), builder);
  // With SO_REUSEPORT, a second server would silently take a share of the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  int port = 0;
  builder.AddListeningPort(address.ToString(), grpc::InsecureServerCredentials(), &port);
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr) return absl::UnavailableError(fmt::format("cannot listen on {}", address.ToString()));

  server->GetHealthCheckService()->SetServingStatus(v1::RobustNN::service_full_name(), true);
  return std::unique_ptr<GrpcEndpoint>(new GrpcEndpoint({.host = address.host, .port = static_cast<uint16_t>(port)},
                                                        std::move(service), std::move(server)));
}

GrpcEndpoint::GrpcEndpoint(ListenAddress address, std::unique_ptr<GrpcService> service,
                           std::unique_ptr<grpc::Server> server)
    : address_(std::move(address)), service_(std::move(service)), server_(std::move(server)) {}

GrpcEndpoint::~GrpcEndpoint() { server_->Shutdown(std::chrono::system_clock::now() + kFlushTime); }

void GrpcEndpoint::ReportNotServing() { server_->GetHealthCheckService()->Shutdown(); }

}  // namespace robustnn::server
