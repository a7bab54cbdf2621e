#include "core/storage/postgres_reads.h"

#include <utility>
#include <variant>

#include "core/runtime/status_macros.h"
#include "core/storage/postgres_schema.h"

namespace robustnn {
namespace {

// One statement, so that the head and the log are of one moment. If nothing follows, there is one row with NULLs.
constexpr const char* kReadLog = R"(
  SELECT head.version, head.identity, head.position, head.token, page.position, page.previous, page.token, page.change
  FROM robustnn.head LEFT JOIN (
    SELECT *, sum(octet_length(change)) OVER (ORDER BY position) - octet_length(change) AS earlier_bytes
    FROM (SELECT * FROM robustnn.log WHERE position > $1::bigint ORDER BY position LIMIT 1000) AS upcoming
  ) AS page ON page.earlier_bytes < 8 * 1024 * 1024
  ORDER BY page.position)";

// It locks no row, and goes only as fast as the node can load.
constexpr const char* kBeginSnapshot = R"(
  BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
  SET LOCAL statement_timeout = 0;
  SET LOCAL idle_in_transaction_session_timeout = '10min';
  SET LOCAL tcp_user_timeout = '10min')";

absl::Status Rewound() { return absl::DataLossError("the database has been rewound or replaced"); }
absl::Status Trimmed() { return absl::DataLossError("the log no longer holds the changes that this node lacks"); }

bool IsEmpty(const Change& change) {
  if (const auto* upsert = std::get_if<UpsertPoints>(&change)) return upsert->points.size() == 0;
  const auto* deletion = std::get_if<DeletePoints>(&change);
  return deletion != nullptr && deletion->ids.empty();
}

absl::Status AddToPage(const PostgresRow& row, Shard shard, LogPage& page) {
  RETURN_IF_ERROR(ReadHead(row, page.head));
  if (page.head == page.last) return absl::OkStatus();
  if (page.head.database != page.last.database || page.head.position <= page.last.position) return Rewound();
  if (row.Number(4) != page.last.position + 1) return Trimmed();
  if (row.Number(5) != page.last.token) return Rewound();
  ASSIGN_OR_RETURN(Change change, DecodeChange(row.Bytes(7), shard));
  if (!IsEmpty(change)) page.changes.push_back(std::move(change));
  page.last = {page.head.database, row.Number(4), row.Number(6)};
  return absl::OkStatus();
}

// The least hash for which Shard::IndexOf gives `index`.
uint64_t FirstHash(uint64_t index, uint64_t count) { return ((index << 32) + count - 1) / count; }

absl::Status ReadCollection(PostgresConnection& connection, CollectionKey key, Shard shard, const ChangeSink& sink,
                            const Cancellation& cancellation) {
  const auto put_tuning = [&](const PostgresRow& row) {
    sink(PutTuning{key, static_cast<uint8_t>(row.Number(0)), std::string(row.Bytes(1))});
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(connection.Query("SELECT slot, tuning FROM robustnn.tunings WHERE collection = $1::bigint",
                                   {Bigint(key)}, put_tuning));
  PointReplay points(key, sink, cancellation);
  RETURN_IF_ERROR(connection.Query(
      "SELECT id, record FROM robustnn.points WHERE collection = $1::bigint AND hash >= $2::bigint AND hash < "
      "$3::bigint",
      {Bigint(key), Bigint(FirstHash(shard.index, shard.count)), Bigint(FirstHash(shard.index + 1, shard.count))},
      [&](const PostgresRow& row) { return points.Add(row.Bytes(0), row.Bytes(1)); }));
  points.Flush();
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<LogPage> ReadLog(PostgresConnection& connection, LogMark after, Shard shard) {
  LogPage page{.last = after};
  RETURN_IF_ERROR(connection.Query(kReadLog, {Bigint(after.position)},
                                   [&](const PostgresRow& row) { return AddToPage(row, shard, page); }));
  return page;
}

absl::StatusOr<LogMark> FreezeState(PostgresConnection& connection) {
  RETURN_IF_ERROR(connection.Script(kBeginSnapshot));
  LogMark head;
  RETURN_IF_ERROR(connection.Query("SELECT version, identity, position, token FROM robustnn.head", {},
                                   [&](const PostgresRow& row) { return ReadHead(row, head); }));
  return head;
}

absl::Status ReadState(PostgresConnection& connection, Shard shard, const ChangeSink& sink,
                       const Cancellation& cancellation) {
  connection.set_patience(PostgresConnection::kLengthy);
  std::vector<CreateCollection> creations;
  const auto add_creation = [&](const PostgresRow& row) {
    creations.push_back({row.Number(0), std::string(row.Bytes(1)), std::string(row.Bytes(2))});
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(
      connection.Query("SELECT key, name, settings FROM robustnn.collections ORDER BY key", {}, add_creation));
  for (const CreateCollection& creation : creations) {
    sink(creation);
    RETURN_IF_ERROR(ReadCollection(connection, creation.key, shard, sink, cancellation));
  }
  SetAliases aliases;
  RETURN_IF_ERROR(connection.Query("SELECT alias, target FROM robustnn.aliases", {}, [&](const PostgresRow& row) {
    aliases.targets.emplace(row.Bytes(0), row.Bytes(1));
    return absl::OkStatus();
  }));
  if (!aliases.targets.empty()) sink(std::move(aliases));
  connection.set_patience(PostgresConnection::kPrompt);
  return connection.Script("COMMIT");
}

}  // namespace robustnn
