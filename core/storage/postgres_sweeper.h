#ifndef ROBUSTNN_CORE_STORAGE_POSTGRES_SWEEPER_H_
#define ROBUSTNN_CORE_STORAGE_POSTGRES_SWEEPER_H_

#include <stop_token>
#include <thread>

#include "absl/status/status.h"
#include "core/storage/postgres_connection.h"
#include "core/storage/postgres_store.h"

namespace robustnn {

// For as long as it lives, deletes old rows of the log and the points of dropped collections, a few at a
// time, on a thread and a connection of its own. Every node has one, and they skip each other's rows.
class PostgresSweeper {
 public:
  // `options` must outlive it.
  explicit PostgresSweeper(const PostgresStoreOptions& options);

 private:
  void Run(const std::stop_token& stop) const;
  absl::Status TrimLog(PostgresConnection& connection) const;

  const PostgresStoreOptions& options_;
  std::jthread thread_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_STORAGE_POSTGRES_SWEEPER_H_
