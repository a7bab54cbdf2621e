#include "core/storage/postgres_sweeper.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <vector>

#include "core/runtime/status_macros.h"
#include "core/storage/commit_queue.h"
#include "core/storage/postgres_schema.h"

namespace robustnn {
namespace {

constexpr std::chrono::milliseconds kLongestRest = std::chrono::seconds(10);

constexpr const char* kTrimLog = R"(
  WITH trimmed AS (
    DELETE FROM robustnn.log
    WHERE position = ANY (ARRAY(SELECT position FROM robustnn.log ORDER BY position LIMIT 200 FOR UPDATE SKIP LOCKED))
      AND written < now() - $1::bigint * interval '1 second'
    RETURNING 1)
  SELECT count(*) FROM trimmed)";

// Returns one more than the greatest hash that it deleted, so that the next need not pass the dead rows again.
constexpr const char* kDeleteSomePoints = R"(
  WITH deleted AS (
    DELETE FROM robustnn.points WHERE ctid = ANY (ARRAY(
      SELECT ctid FROM robustnn.points WHERE collection = $1::bigint AND hash >= $2::bigint
      ORDER BY hash LIMIT 2000 FOR UPDATE SKIP LOCKED))
    RETURNING hash)
  SELECT max(hash) + 1 FROM deleted)";

constexpr const char* kForgetIfEmpty = R"(
  DELETE FROM robustnn.dropped
  WHERE collection = $1::bigint AND NOT EXISTS (SELECT FROM robustnn.points WHERE collection = $1::bigint))";

absl::Status DeleteDroppedPoints(PostgresConnection& connection) {
  std::vector<std::string> keys;
  RETURN_IF_ERROR(connection.Query("SELECT collection FROM robustnn.dropped", {}, [&](const PostgresRow& row) {
    keys.emplace_back(row.Bytes(0));
    return absl::OkStatus();
  }));
  for (const std::string& key : keys) {
    for (uint64_t past = 1; past > 0;) {
      ASSIGN_OR_RETURN(past, connection.Number(kDeleteSomePoints, {key, Bigint(past - 1)}));
    }
    RETURN_IF_ERROR(connection.Run(kForgetIfEmpty, {key}));
  }
  return absl::OkStatus();
}

absl::Status Connect(PostgresConnection& connection) {
  if (connection.is_open() && connection.Script("SELECT").ok()) return absl::OkStatus();
  RETURN_IF_ERROR(OpenWithSchema(connection));
  connection.set_patience(PostgresConnection::kLengthy);
  return connection.Script("SET statement_timeout = '9min'");
}

}  // namespace

PostgresSweeper::PostgresSweeper(const PostgresStoreOptions& options)
    : options_(options), thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void PostgresSweeper::Run(const std::stop_token& stop) const {
  PostgresConnection connection(options_.url, Cancellation([&] { return stop.stop_requested(); }));
  const auto rest = std::min(kLongestRest, std::chrono::milliseconds(options_.log_retention) / 4);
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopped;
  while (!stopped.wait_for(lock, stop, rest, [&] { return stop.stop_requested(); })) {
    const absl::Status swept = Catching([&] {
      // The follower reports a database that is out of reach.
      if (!Connect(connection).ok()) return absl::OkStatus();
      RETURN_IF_ERROR(TrimLog(connection));
      return DeleteDroppedPoints(connection);
    });
    if (swept.ok() || absl::IsCancelled(swept)) continue;
    options_.local.warn("old rows stay in the database until a later try: " + std::string(swept.message()));
  }
}

absl::Status PostgresSweeper::TrimLog(PostgresConnection& connection) const {
  for (uint64_t trimmed = 1; trimmed > 0;) {
    ASSIGN_OR_RETURN(trimmed, connection.Number(kTrimLog, {Bigint(options_.log_retention.count())}));
  }
  return absl::OkStatus();
}

}  // namespace robustnn
