#ifndef ROBUSTNN_CORE_STORAGE_POSTGRES_SCHEMA_H_
#define ROBUSTNN_CORE_STORAGE_POSTGRES_SCHEMA_H_

#include <cstdint>

#include "absl/status/status.h"
#include "core/storage/log_mark.h"
#include "core/storage/postgres_connection.h"

// The tables, all in the schema `robustnn`:
//   head         one row: the schema's version, the database's identity, and the position and token of the last change
//   log          the recent changes, each with its own token and that of the one before
//   collections, tunings, aliases, points
//                the state after the last change
//   dropped      the collections whose points have yet to be deleted
// A writer locks `head` first and moves it in the same transaction, so positions have no gaps and become
// visible in order. Unsigned numbers are stored as the `bigint` with the same bits.
namespace robustnn {

// Opens a new session, and with `create` makes the tables if the database has none. Only a node that holds
// nothing may: for any other, the database is being restored or is the wrong one.
absl::Status OpenWithSchema(PostgresConnection& connection, bool create = false);

// From a row that starts with the version, identity, position and token of `head`. FAILED_PRECONDITION if the
// version is newer than this server's.
absl::Status ReadHead(const PostgresRow& row, LogMark& head);

uint64_t NewLogToken();

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_STORAGE_POSTGRES_SCHEMA_H_
