#include "tests/storage/postgres_server.h"

#include <arpa/inet.h>
#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <utility>
#include <vector>

#include "core/storage/postgres_connection.h"
#include "tests/storage/store_contract.h"

namespace robustnn {
namespace {

pid_t Spawn(std::vector<std::string> words) {
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  pid_t process = 0;
  if (posix_spawnp(&process, arguments[0], nullptr, nullptr, arguments.data(), environ) != 0) {
    throw std::runtime_error("cannot run " + words[0]);
  }
  return process;
}

// PostgreSQL can bind the port too, as `holder` never listens.
std::string ReservePort(int holder) {
  const int yes = 1;
  setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(holder, generic, size) != 0 || getsockname(holder, generic, &size) != 0) {
    throw std::runtime_error("there is no free port");
  }
  return std::to_string(ntohs(address.sin_port));
}

bool SaysReady(const std::filesystem::path& pid_file) {
  std::ifstream file(pid_file);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("ready")) return true;
  }
  return false;
}

}  // namespace

PostgresServer::PostgresServer()
    : reservation_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)), port_(ReservePort(reservation_)) {
  std::string pattern = testing::TempDir() + "robustnn-postgres-XXXXXX";
  folder_ = mkdtemp(pattern.data());
  Start();
}

PostgresServer::~PostgresServer() {
  Stop();
  close(reservation_);
  std::filesystem::remove_all(folder_);
}

std::string PostgresServer::url() const {
  return std::string("postgresql://postgres:") + kPassword + "@127.0.0.1:" + port_ +
         "/postgres?sslmode=disable&gssencmode=disable";
}

void PostgresServer::Start() {
  process_ = Spawn({ROBUSTNN_POSTGRES_SCRIPT, folder_.string(), port_, ROBUSTNN_POSTGRES_CACHE, "--fsync=off",
                    "--shared_buffers=16MB", "--autovacuum=off", "--log_min_messages=panic"});
  const auto settled = [&] {
    if (waitpid(process_, nullptr, WNOHANG) != 0) process_ = 0;
    return process_ == 0 || SaysReady(folder_ / "data" / "postmaster.pid");
  };
  if (!Eventually(settled) || process_ == 0) throw std::runtime_error("PostgreSQL did not start");
}

void PostgresServer::Stop() {
  if (process_ == 0) return;
  kill(process_, SIGINT);
  waitpid(std::exchange(process_, 0), nullptr, 0);
}

void PostgresServer::Backup() {
  Stop();
  // Unlike std::filesystem, it keeps the owner.
  waitpid(Spawn({"cp", "--archive", folder_ / "data", folder_ / "backup"}), nullptr, 0);
  Start();
}

void PostgresServer::RestoreBackup() {
  Stop();
  std::filesystem::remove_all(folder_ / "data");
  std::filesystem::rename(folder_ / "backup", folder_ / "data");
  Start();
}

uint64_t PostgresServer::Sql(const char* statement) const {
  PostgresConnection connection(url());
  connection.Open().IgnoreError();
  const absl::StatusOr<uint64_t> number = connection.Number(statement, {});
  if (!number.ok()) throw std::runtime_error(number.status().ToString());
  return *number;
}

}  // namespace robustnn
