#include "core/storage/postgres_transaction.h"

#include <variant>

#include "core/records/shard.h"
#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"
#include "core/storage/change_encoding.h"
#include "core/storage/postgres_schema.h"
#include "core/storage/store.h"

namespace robustnn {
namespace {

// PostgreSQL takes no value of 1 GiB, and a follower holds a whole change in memory.
constexpr size_t kChangeBytes = size_t{512} << 20;

// Only a restore writes to a collection that has no name.
constexpr const char* kTouchCollection = R"(
  WITH touch AS (UPDATE robustnn.collections SET touched = now() WHERE key = $1::bigint AND name = '')
  SELECT count(*) FROM robustnn.collections WHERE key = $1::bigint)";

// A row that was inserted, and not updated, has no xmax.
constexpr const char* kUpsertPoints = R"(
  WITH written AS (
    INSERT INTO robustnn.points SELECT $1::bigint, * FROM unnest($2::bigint[], $3::bytea[], $4::bytea[])
    ON CONFLICT (collection, hash, id) DO UPDATE SET record = excluded.record
    RETURNING xmax = 0 AS created)
  SELECT count(*) FROM written WHERE NOT created)";

// These two look up each id in a subquery, as a join might be planned to read the whole collection.
constexpr const char* kDeletePoints = R"(
  WITH deleted AS (
    DELETE FROM robustnn.points WHERE ctid = ANY (ARRAY(
      SELECT (SELECT ctid FROM robustnn.points WHERE collection = $1::bigint AND hash = given.hash AND id = given.id)
      FROM unnest($2::bigint[], $3::bytea[]) AS given (hash, id)))
    RETURNING 1)
  SELECT count(*) FROM deleted)";
constexpr const char* kReadPoints = R"(
  SELECT id, (SELECT record FROM robustnn.points WHERE collection = $1::bigint AND hash = given.hash AND id = given.id)
  FROM unnest($2::bigint[], $3::bytea[]) AS given (hash, id))";

constexpr const char* kLogChange = R"(
  WITH logged AS (
    INSERT INTO robustnn.log (position, previous, token, change)
    VALUES ($1::bigint, $2::bigint, $3::bigint, $4::bytea)),
  moved AS (UPDATE robustnn.head SET position = $1::bigint, token = $3::bigint)
  SELECT pg_notify('robustnn', ''))";

// As many points as one statement takes, so that it stays well within its timeout.
struct PointColumns {
  static constexpr size_t kPoints = 5000;
  static constexpr size_t kBytes = size_t{4} << 20;

  // Takes ids from `next` on, and their records too if there are `points`.
  PointColumns(std::span<const std::string> all, size_t& next, const PointBatch* points = nullptr) {
    for (; next < all.size() && ids.size() < kPoints && records.bytes().size() < kBytes; ++next) {
      hashes.Add(Bigint(Shard::Hash(all[next])));
      ids.Add(all[next]);
      if (points != nullptr) records.Add(EncodePoint(*points, next));
    }
  }

  PostgresArray hashes{PostgresArray::Of::kBigint};
  PostgresArray ids{PostgresArray::Of::kBytea};
  PostgresArray records{PostgresArray::Of::kBytea};
};

}  // namespace

absl::Status PostgresTransaction::Begin() {
  running_ = false;
  connection_.set_patience(PostgresConnection::kPrompt);
  // The session may have ended since it was last used.
  if (!connection_.Script("BEGIN").ok()) {
    RETURN_IF_ERROR(OpenWithSchema(connection_));
    RETURN_IF_ERROR(connection_.Script("BEGIN"));
  }
  running_ = true;
  connection_.set_patience(PostgresConnection::kWorking);
  return connection_.Query("SELECT version, identity, position, token FROM robustnn.head FOR UPDATE", {},
                           [&](const PostgresRow& row) { return ReadHead(row, head_); });
}

absl::Status PostgresTransaction::Commit() {
  running_ = false;
  return connection_.Script("COMMIT");
}

void PostgresTransaction::Rollback() {
  if (running()) connection_.Script("ROLLBACK").IgnoreError();
  running_ = false;
}

absl::StatusOr<size_t> PostgresTransaction::Add(const Change& change) {
  if (const std::optional<CollectionKey> key = Subject(change)) {
    ASSIGN_OR_RETURN(const uint64_t found, connection_.Number(kTouchCollection, {Bigint(*key)}));
    if (found == 0) return CollectionDropped();
  }
  RETURN_IF_ERROR(Log(change));
  return std::visit([this](const auto& kind) { return this->Make(kind); }, change);
}

absl::Status PostgresTransaction::Log(const Change& change) {
  const std::string encoded = EncodeChange(change);
  if (encoded.size() > kChangeBytes) {
    return Invalid("it takes {} bytes, and the limit is {}; change fewer points at a time", encoded.size(),
                   kChangeBytes);
  }
  const LogMark previous = std::exchange(head_, {head_.database, head_.position + 1, NewLogToken()});
  return connection_.Run(kLogChange, {Bigint(head_.position), Bigint(previous.token), Bigint(head_.token), encoded});
}

absl::StatusOr<size_t> PostgresTransaction::Make(const CreateCollection& change) {
  return connection_.Number("INSERT INTO robustnn.collections VALUES ($1::bigint, $2::text, $3::bytea)",
                            {Bigint(change.key), change.name, change.settings});
}

absl::StatusOr<size_t> PostgresTransaction::Make(const NameCollection& change) {
  if (change.replaced) RETURN_IF_ERROR(Make(DropCollection{*change.replaced}).status());
  return connection_.Number("UPDATE robustnn.collections SET name = $2::text WHERE key = $1::bigint",
                            {Bigint(change.key), change.name});
}

// Deleting the points could take hours, so the sweeper does it.
absl::StatusOr<size_t> PostgresTransaction::Make(const DropCollection& change) {
  return connection_.Number(R"(
    WITH gone AS (DELETE FROM robustnn.collections WHERE key = $1::bigint RETURNING key)
    INSERT INTO robustnn.dropped SELECT key FROM gone)",
                            {Bigint(change.key)});
}

absl::StatusOr<size_t> PostgresTransaction::Make(const SetAliases& change) {
  constexpr const char* kRemove = "DELETE FROM robustnn.aliases WHERE alias = $1::text";
  constexpr const char* kSet = R"(
    INSERT INTO robustnn.aliases VALUES ($1::text, $2::text)
    ON CONFLICT (alias) DO UPDATE SET target = excluded.target)";
  for (const auto& [alias, target] : change.targets) {
    RETURN_IF_ERROR(target.empty() ? connection_.Run(kRemove, {alias}) : connection_.Run(kSet, {alias, target}));
  }
  return 0;
}

absl::StatusOr<size_t> PostgresTransaction::Make(const UpsertPoints& change) {
  size_t replaced = 0;
  for (size_t next = 0; next < change.points.size();) {
    const PointColumns columns(change.points.ids, next, &change.points);
    ASSIGN_OR_RETURN(const uint64_t count,
                     connection_.Number(kUpsertPoints, {Bigint(change.key), columns.hashes.bytes(), columns.ids.bytes(),
                                                        columns.records.bytes()}));
    replaced += count;
  }
  return replaced;
}

absl::StatusOr<size_t> PostgresTransaction::Make(const DeletePoints& change) {
  size_t deleted = 0;
  for (size_t next = 0; next < change.ids.size();) {
    const PointColumns columns(change.ids, next);
    ASSIGN_OR_RETURN(
        const uint64_t count,
        connection_.Number(kDeletePoints, {Bigint(change.key), columns.hashes.bytes(), columns.ids.bytes()}));
    deleted += count;
  }
  return deleted;
}

absl::StatusOr<size_t> PostgresTransaction::Make(const PutTuning& change) {
  return connection_.Number(R"(
    INSERT INTO robustnn.tunings VALUES ($1::bigint, $2::bigint, $3::bytea)
    ON CONFLICT (collection, slot) DO UPDATE SET tuning = excluded.tuning)",
                            {Bigint(change.key), Bigint(change.slot), change.tuning});
}

absl::StatusOr<PointBatch> PostgresTransaction::ReadPoints(CollectionKey key, std::span<const std::string> ids,
                                                           size_t most_bytes) {
  PointBatch points;
  size_t bytes = 0;
  const auto add = [&](const PostgresRow& row) {
    const std::string_view record = row.Bytes(1);
    bytes += record.size();
    if (bytes > most_bytes) return Invalid("the points take more than {} bytes; change fewer at a time", most_bytes);
    return record.empty() ? absl::OkStatus() : DecodePoint(row.Bytes(0), record, points);
  };
  for (size_t next = 0; next < ids.size();) {
    const PointColumns columns(ids, next);
    RETURN_IF_ERROR(connection_.Query(kReadPoints, {Bigint(key), columns.hashes.bytes(), columns.ids.bytes()}, add));
  }
  return points;
}

absl::StatusOr<bool> PostgresTransaction::IsAbandoned(CollectionKey key) {
  constexpr const char* kCount = R"(
    SELECT count(*) FROM robustnn.collections
    WHERE key = $1::bigint AND name = '' AND touched < now() - interval '1 hour')";
  ASSIGN_OR_RETURN(const uint64_t count, connection_.Number(kCount, {Bigint(key)}));
  return count > 0;
}

}  // namespace robustnn
