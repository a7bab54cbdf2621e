#include "client/cpp/connection.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <future>
#include <random>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/runtime/status_macros.h"
#include "fmt/core.h"
#include "grpc/health/v1/health.pb.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/generic/generic_stub.h"
#include "grpcpp/security/credentials.h"

namespace robustnn::client {
namespace {

using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;
using std::chrono::milliseconds;
using std::chrono::system_clock;

constexpr milliseconds kFirstPause(50);
constexpr milliseconds kLongestPause(1000);
// A server's transport answers pings however busy its handlers are. The timeout must outlast the 5 s for which
// gRPC may leave the answer unread while no thread waits in a call, as between the batches of an upload.
constexpr milliseconds kPingInterval(5000);
constexpr milliseconds kPingTimeout(10000);

bool UsesTls(const ClientOptions& options) { return options.tls != TlsOptions(); }

bool IsLoopback(const std::string& address) {
  return std::ranges::any_of(std::array{"127.", "ipv4:127.", "localhost:", "[::1]"},
                             [&](const char* start) { return address.starts_with(start); });
}

// Empty if there is no `path`. gRPC would only log that a file has no `label` block.
absl::StatusOr<std::string> ReadPem(const std::string& path, std::string_view role, const std::string& label) {
  if (path.empty()) return "";
  std::ifstream file(path);
  std::string pem;
  std::getline(file, pem, '\0');
  if (absl::StrContains(pem, label + "-----")) return pem;
  const std::string cause =
      file.is_open() ? fmt::format("it has no PEM block BEGIN {}", label) : std::generic_category().message(errno);
  return absl::InvalidArgumentError(fmt::format("cannot use {} as the TLS {}: {}", path, role, cause));
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> Credentials(const ClientOptions& options) {
  if (!UsesTls(options)) return grpc::InsecureChannelCredentials();
  const TlsOptions& tls = options.tls;
  if (tls.client_cert_file.empty() != tls.client_key_file.empty()) {
    return absl::InvalidArgumentError("a TLS client certificate and its key go together; give both");
  }
  grpc::SslCredentialsOptions pem;
  ASSIGN_OR_RETURN(pem.pem_root_certs, ReadPem(tls.ca_file, "CA file", "CERTIFICATE"));
  ASSIGN_OR_RETURN(pem.pem_cert_chain, ReadPem(tls.client_cert_file, "client certificate", "CERTIFICATE"));
  ASSIGN_OR_RETURN(pem.pem_private_key, ReadPem(tls.client_key_file, "client key", "PRIVATE KEY"));
  return grpc::SslCredentials(pem);
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> OpenChannel(const ClientOptions& options) {
  // gRPC aborts on other bytes in metadata.
  if (!std::ranges::all_of(options.api_key, absl::ascii_isgraph)) {
    return absl::InvalidArgumentError("the API key must be one word of printable ASCII");
  }
  ASSIGN_OR_RETURN(const auto credentials, Credentials(options));
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetLoadBalancingPolicyName("round_robin");
  // By default gRPC waits up to two minutes before it notices that a server is back.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 2 * kFirstPause.count());
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kLongestPause.count());
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kPingInterval.count());
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPingTimeout.count());
  // By default pings stop after the second of a long call.
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // gRPC would send even loopback traffic to $http_proxy.
  if (IsLoopback(options.address)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  if (!options.tls.server_name.empty()) arguments.SetSslTargetNameOverride(options.tls.server_name);
  return grpc::CreateCustomChannel(options.address, credentials, arguments);
}

bool Says(const grpc::Status& status, const char* phrase) { return absl::StrContains(status.error_message(), phrase); }

// gRPC has one code for a connection that was never made, one that broke, and a server's own refusal.
bool NeverConnected(const grpc::Status& status) {
  return status.error_code() == grpc::StatusCode::UNAVAILABLE && !Says(status, "no replica of shard") &&
         (Says(status, "failed to connect") || Says(status, "all backends failing") ||
          Says(status, "DNS resolution failed") || Says(status, "empty address"));
}

std::string WhyNoConnection(const ClientOptions& options, const grpc::Status& status) {
  const std::string& address = options.address;
  if (Says(status, "empty address")) {
    return "cannot set up TLS; check that the client key belongs to the certificate and has no passphrase";
  }
  if (Says(status, "not in peer certificate")) {
    return fmt::format(
        "the TLS certificate of {} is for another name; connect by that name, or give it as the TLS "
        "server name",
        address);
  }
  if (Says(status, "handshake failed")) {
    return fmt::format(
        "the TLS handshake with {} failed; check that the server uses TLS, and give the CA file that "
        "signed its certificate",
        address);
  }
  if (Says(status, "Socket closed") || Says(status, "reset by peer") || Says(status, "Broken pipe")) {
    return fmt::format("the server at {} hung up; {}", address,
                       UsesTls(options) ? "it may want a TLS client certificate from a CA that it trusts"
                                        : "if it uses TLS, turn TLS on here too");
  }
  return fmt::format("no server answers at {}; check the address and that robustnn-server is running", address);
}

// From half of `pause` to all of it, so that clients that were refused together do not return together.
milliseconds Jittered(milliseconds pause) {
  std::random_device random;
  return milliseconds(std::uniform_int_distribution(pause.count() / 2, pause.count())(random));
}

}  // namespace

Connection::Connection(ClientOptions options)
    : options_(std::move(options)),
      channel_(OpenChannel(options_)),
      service_(channel_.ok() ? v1::RobustNN::NewStub(*channel_) : nullptr),
      demands_(options_.consistency) {}

// One call does not justify compiling a stub for the health service.
absl::Status Connection::CheckHealth(const std::string& name) const {
  RETURN_IF_ERROR(channel_.status());
  HealthCheckRequest request;
  request.set_service(name);
  HealthCheckResponse response;
  const auto context = NewContext(NewDeadline());
  const auto done = std::make_shared<std::promise<grpc::Status>>();
  grpc::TemplatedGenericStub<HealthCheckRequest, HealthCheckResponse> stub(*channel_);
  stub.UnaryCall(context.get(), "/grpc.health.v1.Health/Check", {}, &request, &response,
                 [done](const grpc::Status& status) { done->set_value(status); });
  RETURN_IF_ERROR(Explain(done->get_future().get()));
  if (response.status() == HealthCheckResponse::SERVING) return absl::OkStatus();
  return absl::UnavailableError(
      fmt::format("the server at {} is not serving; it is loading or shutting down", options_.address));
}

absl::Status Connection::Retry(Repeat repeat, const std::function<grpc::Status(Deadline)>& attempt) const {
  RETURN_IF_ERROR(channel_.status());
  const Deadline deadline = NewDeadline();
  // Counted from the first failure, since a sound call may take any time.
  std::optional<Deadline> give_up;
  for (milliseconds pause = kFirstPause;; pause = std::min(2 * pause, kLongestPause)) {
    const grpc::Status status = attempt(deadline);
    if (!NeverConnected(status)) reached_ = true;
    if (!MayPass(status, repeat)) return Explain(status);
    if (!give_up) give_up = std::min<Deadline>(deadline, system_clock::now() + options_.retry_for);
    if (system_clock::now() + pause >= *give_up) return Explain(status);
    std::this_thread::sleep_for(Jittered(pause));
  }
}

std::unique_ptr<grpc::ClientContext> Connection::NewContext(Deadline deadline) const {
  auto context = std::make_unique<grpc::ClientContext>();
  context->set_deadline(deadline);
  if (!options_.api_key.empty()) context->AddMetadata("authorization", "Bearer " + options_.api_key);
  return context;
}

Connection::Deadline Connection::NewDeadline() const {
  return options_.timeout ? system_clock::now() + *options_.timeout : Deadline::max();
}

bool Connection::MayPass(const grpc::Status& failure, Repeat repeat) const {
  // A full queue shares its code with the memory budget, a full disk and an oversized message.
  if (failure.error_code() == grpc::StatusCode::RESOURCE_EXHAUSTED) return Says(failure, "retry after a pause");
  if (NeverConnected(failure)) return reached_;
  return failure.error_code() == grpc::StatusCode::UNAVAILABLE && repeat == Repeat::kSafe;
}

// Failures that gRPC itself reports do not say which server was meant.
absl::Status Connection::Explain(const grpc::Status& status) const {
  const auto code = static_cast<absl::StatusCode>(status.error_code());
  const std::string& address = options_.address;
  const std::string cause = status.error_message();
  if (NeverConnected(status)) return {code, fmt::format("{} ({})", WhyNoConnection(options_, status), cause)};
  switch (code) {
    case absl::StatusCode::kUnavailable:
      if (Says(status, "keepalive watchdog") && !Says(status, "no replica of shard")) {
        return {code, fmt::format("the server at {} stopped answering pings; it hangs or is cut off", address)};
      }
      return {code, fmt::format("the server at {} is unavailable: {}", address, cause)};
    case absl::StatusCode::kDeadlineExceeded:
      return {code, fmt::format("the server at {} did not answer within the timeout", address)};
    case absl::StatusCode::kUnimplemented:
      return {code, fmt::format("the server at {} lacks this call; it is not robustnn, or an older version", address)};
    default:
      return {code, cause};
  }
}

}  // namespace robustnn::client
