#include "server/logging.h"

#include <string>

#include "google/protobuf/stubs/logging.h"
#include "grpc/support/log.h"
#include "server/printable.h"
#include "spdlog/sinks/stdout_sinks.h"
#include "spdlog/spdlog.h"

namespace robustnn::server {
namespace {

// gRPC calls these errors, but anyone who reaches the port could fill the log with them.
bool IsClientsMistake(std::string_view message) {
  return message.starts_with("Handshake failed") || message.starts_with("Compression algorithm");
}

void LogFromGrpc(gpr_log_func_args* entry) {
  const bool error = entry->severity == GPR_LOG_SEVERITY_ERROR && !IsClientsMistake(entry->message);
  spdlog::log(error ? spdlog::level::err : spdlog::level::debug, "gRPC: {}", Printable(entry->message));
}

// Protobuf calls it an error when a client sends a string that is not UTF-8.
void LogFromProtobuf(google::protobuf::LogLevel level, const char* /*file*/, int /*line*/, const std::string& message) {
  spdlog::log(level == google::protobuf::LOGLEVEL_FATAL ? spdlog::level::critical : spdlog::level::debug,
              "protobuf: {}", Printable(message));
}

}  // namespace

void SetUpLogging(spdlog::level::level_enum level) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("robustnn"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
  spdlog::set_level(level);
  gpr_set_log_function(&LogFromGrpc);
  google::protobuf::SetLogHandler(&LogFromProtobuf);
}

void Announce(std::string_view message) {
  const auto unfiltered = spdlog::default_logger()->clone("announcements");
  unfiltered->set_level(spdlog::level::info);
  unfiltered->info(message);
}

}  // namespace robustnn::server
