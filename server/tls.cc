#include "server/tls.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <string>
#include <string_view>

#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"
#include "grpcpp/security/credentials.h"
#include "grpcpp/security/server_credentials.h"
#include "server/secret_file.h"
#include "spdlog/spdlog.h"

namespace robustnn::server {
namespace {

template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

Owned<BIO> ReaderOf(const std::string& pem) {
  return {BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), &BIO_free_all};
}

// Without this, OpenSSL would ask on the terminal.
int NoPassword(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*context*/) { return -1; }

absl::StatusOr<Owned<X509>> FirstCertificate(std::string_view flag, const std::string& pem) {
  Owned<X509> certificate(PEM_read_bio_X509(ReaderOf(pem).get(), nullptr, &NoPassword, nullptr), &X509_free);
  if (certificate == nullptr) return Invalid("the file given to {} holds no PEM certificate", flag);
  return certificate;
}

absl::Status CheckPair(const TlsPem& pem) {
  ASSIGN_OR_RETURN(const Owned<X509> certificate, FirstCertificate("--tls-cert", pem.certificate));
  const Owned<EVP_PKEY> key(PEM_read_bio_PrivateKey(ReaderOf(pem.key).get(), nullptr, &NoPassword, nullptr),
                            &EVP_PKEY_free);
  if (key == nullptr) return Invalid("the file given to --tls-key holds no unencrypted PEM private key");
  if (X509_check_private_key(certificate.get(), key.get()) != 1) {
    return Invalid("--tls-key is not the key of the first certificate in --tls-cert");
  }
  // This applies the system's policy, such as on the length of keys.
  const Owned<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), &SSL_CTX_free);
  if (context != nullptr && SSL_CTX_use_certificate(context.get(), certificate.get()) != 1) {
    const char* reason = ERR_reason_error_string(ERR_peek_last_error());
    return Invalid("OpenSSL refuses the certificate in --tls-cert: {}", reason == nullptr ? "no reason given" : reason);
  }
  if (X509_cmp_current_time(X509_get0_notAfter(certificate.get())) < 0) {
    spdlog::warn("the certificate in --tls-cert has expired, so clients will refuse it");
  }
  return absl::OkStatus();
}

// Empty if the flag was not given.
absl::StatusOr<std::string> ReadAuthorities(std::string_view flag, const std::filesystem::path& path) {
  if (path.empty()) return std::string();
  ASSIGN_OR_RETURN(std::string pem, ReadSecretFile(flag, path));
  RETURN_IF_ERROR(FirstCertificate(flag, pem).status());
  return pem;
}

}  // namespace

absl::StatusOr<TlsPem> LoadTls(const TlsFiles& files) {
  TlsPem pem;
  if (!files.enabled()) return pem;
  ASSIGN_OR_RETURN(pem.certificate, ReadSecretFile("--tls-cert", files.certificate));
  ASSIGN_OR_RETURN(pem.key, ReadSecretFile("--tls-key", files.key));
  RETURN_IF_ERROR(CheckPair(pem));
  ASSIGN_OR_RETURN(pem.client_authorities, ReadAuthorities("--tls-client-ca", files.client_authorities));
  ASSIGN_OR_RETURN(pem.peer_authorities, ReadAuthorities("--peer-ca", files.peer_authorities));
  return pem;
}

std::shared_ptr<grpc::ServerCredentials> GrpcCredentials(const TlsPem& pem) {
  if (!pem.enabled()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options;
  options.pem_key_cert_pairs.push_back({pem.key, pem.certificate});
  options.pem_root_certs = pem.client_authorities;
  if (!pem.client_authorities.empty()) {
    options.client_certificate_request = GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY;
  }
  return grpc::SslServerCredentials(options);
}

std::shared_ptr<grpc::ChannelCredentials> PeerCredentials(const TlsPem& pem) {
  if (!pem.enabled()) return grpc::InsecureChannelCredentials();
  return grpc::SslCredentials(
      {.pem_root_certs = pem.peer_authorities, .pem_private_key = pem.key, .pem_cert_chain = pem.certificate});
}

}  // namespace robustnn::server
