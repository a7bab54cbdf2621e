#ifndef ROBUSTNN_SERVER_TLS_H_
#define ROBUSTNN_SERVER_TLS_H_

#include <filesystem>
#include <memory>

#include "absl/status/statusor.h"

namespace grpc {
class ServerCredentials;
}  // namespace grpc

namespace robustnn::server {

// PEM files. Each is empty if its flag was not given.
struct TlsFiles {
  std::filesystem::path certificate;
  std::filesystem::path key;
  // If set, every client must present a certificate that one of these signed.
  std::filesystem::path client_authorities;

  bool enabled() const { return !certificate.empty(); }
};

// Plaintext unless `files` are enabled. Says what is wrong with them, where gRPC would only fail to listen.
absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> LoadCredentials(const TlsFiles& files);

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_TLS_H_
