#include "server/http/http_endpoint.h"

#include <gnutls/x509.h>
#include <microhttpd.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <exception>
#include <string_view>
#include <utility>

#include "absl/strings/numbers.h"
#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"
#include "server/http/console_files.h"
#include "server/http/json_exchange.h"
#include "server/http/site_check.h"

namespace robustnn::server {
namespace {

// Each has a thread.
constexpr intptr_t kMostConnections = 128;
constexpr intptr_t kIdleSeconds = 30;
constexpr std::string_view kMethodPrefix = "/v1/";

constexpr std::array<std::array<const char*, 2>, 3> kHeaders = {{
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; "
     "form-action 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cache-Control", "no-store"},
}};

std::string_view Header(MHD_Connection* connection, const char* name) {
  const char* value = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
  return value == nullptr ? "" : value;
}

MHD_Result Respond(MHD_Connection* connection, unsigned status, const char* type, std::string_view body) {
  // The library only reads the text that it is told to copy.
  MHD_Response* response =
      MHD_create_response_from_buffer(body.size(), const_cast<char*>(body.data()), MHD_RESPMEM_MUST_COPY);
  if (response == nullptr) return MHD_NO;
  MHD_add_response_header(response, "Content-Type", type);
  for (const auto& [name, value] : kHeaders) MHD_add_response_header(response, name, value);
  if (status == MHD_HTTP_UNAUTHORIZED) MHD_add_response_header(response, "WWW-Authenticate", "Bearer");
  const MHD_Result queued = MHD_queue_response(connection, status, response);
  MHD_destroy_response(response);
  return queued;
}

MHD_Result RespondWithError(MHD_Connection* connection, const absl::Status& status) {
  return Respond(connection, HttpStatusOf(status), "application/json", ErrorJson(status));
}

MHD_Result RespondWithFile(MHD_Connection* connection, std::string_view path) {
  const auto file = ConsoleFiles().find(path == "/" ? "/index.html" : path);
  if (file == ConsoleFiles().end()) {
    return RespondWithError(connection, absl::NotFoundError("the console is at /, and methods are POST /v1/METHOD"));
  }
  const char* type = path.ends_with(".css") ? "text/css; charset=utf-8" : "text/html; charset=utf-8";
  return Respond(connection, MHD_HTTP_OK, path.ends_with(".js") ? "text/javascript; charset=utf-8" : type,
                 file->second);
}

absl::StatusOr<const Method*> FindMethod(std::string_view verb, std::string_view path) {
  for (const Method& method : Methods()) {
    const bool named =
        path.starts_with(kMethodPrefix) && path.substr(kMethodPrefix.size()) == method.descriptor->name();
    if (named && verb == "POST" && !method.descriptor->client_streaming()) return &method;
  }
  return absl::NotFoundError(
      fmt::format("{} {} is no method; call the unary ones as POST /v1/METHOD", Quoted(verb), Quoted(path)));
}

// The library asks for a certificate, and leaves checking it to us.
absl::Status CheckCertificate(MHD_Connection* connection) {
  auto* session = static_cast<gnutls_session_t>(
      MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session);
  std::string purpose = GNUTLS_KP_TLS_WWW_CLIENT;
  gnutls_typed_vdata_st as_client{GNUTLS_DT_KEY_PURPOSE_OID, reinterpret_cast<unsigned char*>(purpose.data()), 0};
  unsigned faults = 0;
  if (gnutls_certificate_verify_peers(session, &as_client, 1, &faults) == 0 && faults == 0) return absl::OkStatus();
  return absl::PermissionDeniedError("this server wants a client certificate signed by an authority that it trusts");
}

bool HasHungUp(MHD_Connection* connection) {
  pollfd watched{MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd, POLLRDHUP, 0};
  return poll(&watched, 1, 0) > 0;
}

// One call, from its headers to its reply.
class Upload {
 public:
  // `held` counts the bytes of all uploads, up to `most_held`. A refused one drops its bytes as they come.
  Upload(absl::StatusOr<const Method*> method, Dispatcher& dispatcher, std::atomic<size_t>& held, size_t most_held)
      : method_(std::move(method)), dispatcher_(dispatcher), held_(held), most_held_(most_held) {}
  ~Upload() { held_ -= counted_; }
  Upload(const Upload&) = delete;
  Upload& operator=(const Upload&) = delete;

  const absl::Status& status() const { return method_.status(); }

  void CheckSize(size_t bytes) {
    const size_t most = dispatcher_.backend().message_bytes;
    if (bytes > most) Refuse(fmt::format("the request has more than {} bytes; split it", most));
  }

  // Returns false once so much has come that the connection should be closed instead.
  bool Append(std::string_view part) {
    received_ += part.size();
    CheckSize(received_);
    if (method_.ok()) {
      counted_ += part.size();
      held_ += part.size();
      if (held_ > most_held_) Refuse("too many requests are arriving at once; retry after a pause");
    }
    if (method_.ok()) body_.append(part);
    return received_ <= 4 * dispatcher_.backend().message_bytes;
  }

  MHD_Result Serve(MHD_Connection* connection) {
    if (!method_.ok()) return RespondWithError(connection, status());
    JsonExchange exchange(std::move(body_));
    CallerWatch caller(std::chrono::system_clock::time_point::max(), [=] { return HasHungUp(connection); });
    const absl::Status served = dispatcher_.Serve(**method_, Header(connection, "Authorization"), caller, exchange);
    if (!served.ok()) return RespondWithError(connection, served);
    return Respond(connection, MHD_HTTP_OK, "application/json", exchange.TakeReply());
  }

 private:
  void Refuse(const std::string& cause) {
    if (method_.ok()) method_ = dispatcher_.Refuse(**method_, absl::ResourceExhaustedError(cause));
    held_ -= std::exchange(counted_, 0);
    std::string().swap(body_);
  }

  absl::StatusOr<const Method*> method_;
  Dispatcher& dispatcher_;
  std::atomic<size_t>& held_;
  const size_t most_held_;
  size_t received_ = 0;
  size_t counted_ = 0;
  std::string body_;
};

class Daemon final : public HttpEndpoint {
 public:
  Daemon(HttpOptions options, Dispatcher& dispatcher) : options_(std::move(options)), dispatcher_(dispatcher) {}
  ~Daemon() override { MHD_stop_daemon(daemon_); }

  absl::Status Listen() {
    ASSIGN_OR_RETURN(const int socket, Bind(options_.address));
    std::vector<MHD_OptionItem> items = {{MHD_OPTION_LISTEN_SOCKET, socket},
                                         {MHD_OPTION_CONNECTION_LIMIT, kMostConnections},
                                         {MHD_OPTION_CONNECTION_TIMEOUT, kIdleSeconds},
                                         {MHD_OPTION_NOTIFY_COMPLETED, reinterpret_cast<intptr_t>(&Forget)}};
    TlsPem& tls = options_.tls;
    std::string versions = "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1";
    if (tls.enabled()) {
      items.insert(items.end(), {{MHD_OPTION_HTTPS_MEM_CERT, 0, tls.certificate.data()},
                                 {MHD_OPTION_HTTPS_MEM_KEY, 0, tls.key.data()},
                                 {MHD_OPTION_HTTPS_PRIORITIES, 0, versions.data()}});
    }
    if (!tls.client_authorities.empty())
      items.push_back({MHD_OPTION_HTTPS_MEM_TRUST, 0, tls.client_authorities.data()});
    items.push_back({MHD_OPTION_END});
    const unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
                           (tls.enabled() ? MHD_USE_TLS : MHD_NO_FLAG);
    if (listen(socket, SOMAXCONN) == 0) {
      daemon_ =
          MHD_start_daemon(flags, 0, nullptr, nullptr, &Receive, this, MHD_OPTION_ARRAY, items.data(), MHD_OPTION_END);
    }
    if (daemon_ == nullptr) return absl::UnavailableError("cannot serve HTTP on " + options_.address.ToString());
    options_.address.port = MHD_get_daemon_info(daemon_, MHD_DAEMON_INFO_BIND_PORT)->port;
    return absl::OkStatus();
  }

  std::string url() const override {
    return fmt::format("{}://{}/", options_.tls.enabled() ? "https" : "http", options_.address.ToString());
  }

 private:
  // The library calls this for a request's headers, for each part of its body, and at its end.
  static MHD_Result Receive(void* self, MHD_Connection* connection, const char* path, const char* verb,
                            const char* /*version*/, const char* part, size_t* bytes, void** state) {
    try {
      auto* upload = static_cast<Upload*>(*state);
      if (upload == nullptr) return static_cast<Daemon*>(self)->Begin(connection, verb, path, *state);
      if (*bytes == 0) return upload->Serve(connection);
      return upload->Append({part, std::exchange(*bytes, 0)}) ? MHD_YES : MHD_NO;
    } catch (const std::exception&) {
      return MHD_NO;
    }
  }

  static void Forget(void* /*self*/, MHD_Connection* /*connection*/, void** state, MHD_RequestTerminationCode /*why*/) {
    delete static_cast<Upload*>(std::exchange(*state, nullptr));
  }

  absl::Status CheckCaller(MHD_Connection* connection) const {
    if (!options_.tls.client_authorities.empty()) RETURN_IF_ERROR(CheckCertificate(connection));
    return CheckSite(Header(connection, "Host"), Header(connection, "Origin"), options_.hosts);
  }

  absl::StatusOr<const Method*> Accept(MHD_Connection* connection, std::string_view verb, std::string_view path) {
    RETURN_IF_ERROR(CheckCaller(connection));
    ASSIGN_OR_RETURN(const Method* method, FindMethod(verb, path));
    if (const absl::Status json = CheckIsJson(Header(connection, "Content-Type")); !json.ok()) {
      return dispatcher_.Refuse(*method, json);
    }
    RETURN_IF_ERROR(dispatcher_.Authorize(*method, Header(connection, "Authorization")));
    return method;
  }

  MHD_Result Begin(MHD_Connection* connection, std::string_view verb, std::string_view path, void*& state) {
    if ((verb == "GET" || verb == "HEAD") && CheckCaller(connection).ok()) return RespondWithFile(connection, path);
    auto* upload = new Upload(Accept(connection, verb, path), dispatcher_, held_bytes_, options_.body_bytes);
    state = upload;
    size_t announced = 0;
    if (absl::SimpleAtoi(std::string(Header(connection, "Content-Length")), &announced)) upload->CheckSize(announced);
    // A client that is still sending would miss an early answer, unless it has asked for one.
    if (upload->status().ok() || Header(connection, "Expect").empty()) return MHD_YES;
    return RespondWithError(connection, upload->status());
  }

  HttpOptions options_;
  Dispatcher& dispatcher_;
  std::atomic<size_t> held_bytes_ = 0;
  MHD_Daemon* daemon_ = nullptr;
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpEndpoint>> HttpEndpoint::Start(HttpOptions options, Dispatcher& dispatcher) {
  auto daemon = std::make_unique<Daemon>(std::move(options), dispatcher);
  RETURN_IF_ERROR(daemon->Listen());
  return daemon;
}

}  // namespace robustnn::server
