#ifndef ROBUSTNN_TESTS_STORAGE_POSTGRES_SERVER_H_
#define ROBUSTNN_TESTS_STORAGE_POSTGRES_SERVER_H_

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <string>

namespace robustnn {

// A real PostgreSQL on loopback, which one test has to itself. It starts running. Methods throw on failure.
class PostgresServer {
 public:
  static constexpr const char* kPassword = "swordfish";

  PostgresServer();
  ~PostgresServer();
  PostgresServer(const PostgresServer&) = delete;
  PostgresServer& operator=(const PostgresServer&) = delete;

  std::string url() const;
  // The test may keep files of its own here.
  const std::filesystem::path& folder() const { return folder_; }

  void Start();
  void Stop();
  // Both restart it.
  void Backup();
  void RestoreBackup();

  // Returns the `bigint` that the statement selects, or 0.
  uint64_t Sql(const char* statement) const;

 private:
  std::filesystem::path folder_;
  // Bound to the port throughout, so that no other test is given it while the server is down.
  const int reservation_;
  const std::string port_;
  pid_t process_ = 0;
};

}  // namespace robustnn

#endif  // ROBUSTNN_TESTS_STORAGE_POSTGRES_SERVER_H_
