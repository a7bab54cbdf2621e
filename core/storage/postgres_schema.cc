#include "core/storage/postgres_schema.h"

#include <fmt/core.h>

#include <random>

#include "core/runtime/status_macros.h"

namespace robustnn {
namespace {

// It covers the encodings of changes, points, settings and tunings too. No later version may move `head.version`.
constexpr uint64_t kSchemaVersion = 1;

// Vectors hardly compress, so EXTERNAL saves trying.
constexpr const char* kTables = R"(
  CREATE TABLE robustnn.head (
    single boolean PRIMARY KEY DEFAULT true CHECK (single),
    version bigint NOT NULL, identity bigint NOT NULL, position bigint NOT NULL, token bigint NOT NULL);
  CREATE TABLE robustnn.log (
    position bigint PRIMARY KEY, previous bigint NOT NULL, token bigint NOT NULL,
    written timestamptz NOT NULL DEFAULT clock_timestamp(), change bytea NOT NULL);
  CREATE TABLE robustnn.collections (
    key bigint PRIMARY KEY, name text NOT NULL, settings bytea NOT NULL, touched timestamptz NOT NULL DEFAULT now());
  CREATE TABLE robustnn.tunings (
    collection bigint REFERENCES robustnn.collections ON DELETE CASCADE, slot bigint, tuning bytea NOT NULL,
    PRIMARY KEY (collection, slot));
  CREATE TABLE robustnn.aliases (alias text PRIMARY KEY, target text NOT NULL);
  CREATE TABLE robustnn.points (
    collection bigint, hash bigint, id bytea, record bytea NOT NULL, PRIMARY KEY (collection, hash, id));
  CREATE TABLE robustnn.dropped (collection bigint PRIMARY KEY);
  ALTER TABLE robustnn.log ALTER change SET STORAGE EXTERNAL;
  ALTER TABLE robustnn.points ALTER record SET STORAGE EXTERNAL)";

absl::Status CheckSchemaVersion(uint64_t version) {
  if (version <= kSchemaVersion) return absl::OkStatus();
  return absl::FailedPreconditionError(
      fmt::format("the database's schema has version {}, and this server reads up to {}; run a newer robustnn on it",
                  version, kSchemaVersion));
}

absl::StatusOr<uint64_t> CountHeads(PostgresConnection& connection) {
  return connection.Number("SELECT count(*) FROM pg_tables WHERE schemaname = 'robustnn' AND tablename = 'head'", {});
}

absl::Status CreateTables(PostgresConnection& connection) {
  RETURN_IF_ERROR(connection.Script("BEGIN"));
  // The eight letters are the number of the lock.
  RETURN_IF_ERROR(connection.Run("SELECT pg_advisory_xact_lock($1::bigint)", {"robustnn"}));
  ASSIGN_OR_RETURN(const uint64_t heads, CountHeads(connection));
  if (heads == 0) {
    // IF NOT EXISTS would demand the right to create it even from its owner.
    ASSIGN_OR_RETURN(const uint64_t schemas,
                     connection.Number("SELECT count(*) FROM pg_namespace WHERE nspname = 'robustnn'", {}));
    if (schemas == 0) RETURN_IF_ERROR(connection.Script("CREATE SCHEMA robustnn"));
    RETURN_IF_ERROR(connection.Script(kTables));
    RETURN_IF_ERROR(connection.Run("INSERT INTO robustnn.head VALUES (true, $1::bigint, $2::bigint, 0, $3::bigint)",
                                   {Bigint(kSchemaVersion), Bigint(NewLogToken()), Bigint(NewLogToken())}));
  }
  return connection.Script("COMMIT");
}

}  // namespace

absl::Status OpenWithSchema(PostgresConnection& connection, bool create) {
  RETURN_IF_ERROR(connection.Open());
  ASSIGN_OR_RETURN(const uint64_t heads, CountHeads(connection));
  if (heads == 0 && !create) {
    connection.Close();
    return absl::UnavailableError(
        "the database has no robustnn tables; restore them or, to start again with nothing, restart the nodes with "
        "empty data folders");
  }
  if (heads == 0) RETURN_IF_ERROR(CreateTables(connection));
  return connection.Query("SELECT version FROM robustnn.head", {},
                          [](const PostgresRow& row) { return CheckSchemaVersion(row.Number(0)); });
}

absl::Status ReadHead(const PostgresRow& row, LogMark& head) {
  head = {row.Number(1), row.Number(2), row.Number(3)};
  return CheckSchemaVersion(row.Number(0));
}

uint64_t NewLogToken() {
  thread_local std::random_device random;
  return std::uniform_int_distribution<uint64_t>()(random);
}

}  // namespace robustnn
