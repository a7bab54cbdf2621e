#include "core/storage/rocks_records.h"

#include <fmt/core.h>

#include <array>
#include <string_view>
#include <utility>
#include <variant>

#include "absl/strings/numbers.h"
#include "core/runtime/status_macros.h"
#include "core/storage/change_encoding.h"

namespace robustnn {
namespace {

constexpr std::string_view kFormatKey = "#format";
constexpr std::string_view kMarkKey = "m";
constexpr char kAlias = 'a';
constexpr char kCollection = 'c';
constexpr char kCommit = 'w';
// The parts of a collection.
constexpr char kName = 'n';
constexpr char kHasPoints = 'p';
constexpr char kSettings = 's';
constexpr char kTuning = 't';
constexpr char kAfterAllParts = '\xff';

constexpr size_t kNumberedKeyBytes = 1 + sizeof(uint64_t);

template <class Number>
std::string Tagged(char tag, Number number) {
  return tag + BigEndian(number);
}

template <class Number>
Number NumberAfterTag(std::string_view bytes) {
  return FromBigEndian<Number>(bytes.substr(1));
}

std::string PartKey(CollectionKey key, char part) { return Tagged(kCollection, key) + part; }

// The stamp sorts before every other record of this format, but perhaps not of a later one.
absl::Status CheckFormat(rocksdb::Iterator& records) {
  records.Seek(kFormatKey);
  RETURN_IF_ERROR(FromRocks(records.status()));
  uint64_t version = 0;
  if (!records.Valid() || records.key() != kFormatKey || !absl::SimpleAtoi(records.value().ToString(), &version)) {
    return absl::DataLossError("it has no format version, so part of it is lost or robustnn did not make it");
  }
  if (version <= kFormatVersion) return absl::OkStatus();
  return absl::FailedPreconditionError(fmt::format(
      "its format version is {}, and this server reads up to {}; run a newer robustnn on it", version, kFormatVersion));
}

absl::Status DecodePart(std::string_view key, std::string_view value, StoredCatalog& catalog) {
  const auto collection_key = NumberAfterTag<CollectionKey>(key);
  StoredCollection& collection = catalog.collections[collection_key];
  collection.creation.key = collection_key;
  const std::string_view part = key.substr(kNumberedKeyBytes);
  if (part[0] == kName) {
    collection.creation.name = value;
  } else if (part[0] == kSettings) {
    collection.creation.settings = value;
  } else if (part[0] == kHasPoints) {
    collection.has_points = true;
  } else if (part[0] == kTuning && part.size() == 2) {
    collection.tunings.push_back({collection_key, NumberAfterTag<uint8_t>(part), std::string(value)});
  } else {
    return MalformedRecord(key);
  }
  return absl::OkStatus();
}

absl::Status DecodeRecord(std::string_view key, std::string_view value, StoredCatalog& catalog) {
  if (key.starts_with(kCollection) && key.size() > kNumberedKeyBytes) return DecodePart(key, value, catalog);
  if (key.starts_with(kAlias)) {
    catalog.aliases.targets.emplace(key.substr(1), value);
  } else if (key == kMarkKey) {
    catalog.mark = value;
  } else if (key.starts_with(kCommit) && key.size() == kNumberedKeyBytes) {
    catalog.commits.push_back(NumberAfterTag<uint64_t>(key));
  } else {
    return MalformedRecord(key);
  }
  return absl::OkStatus();
}

absl::Status ReplayPoints(RocksDatabase& database, CollectionKey key, Follower& follower,
                          const Cancellation& cancellation) {
  rocksdb::ColumnFamilyHandle* const family = database.FindPoints(key);
  if (family == nullptr) return absl::DataLossError("the store's manifest does not list its points");
  PointReplay points(key, [&](Change change) { follower.Apply(std::move(change)); }, cancellation);
  const std::unique_ptr<rocksdb::Iterator> records = database.Scan(family);
  absl::Status status;
  for (; status.ok() && records->Valid(); records->Next()) {
    status = points.Add(records->key().ToStringView(), records->value().ToStringView());
  }
  if (status.ok()) points.Flush();
  status.Update(FromRocks(records->status()));
  if (absl::IsDataLoss(status)) database.StopCompacting(family);
  return status;
}

// Reads the number of a commit from its first record.
struct CommitNumberReader : rocksdb::WriteBatch::Handler {
  void Put(const rocksdb::Slice& key, const rocksdb::Slice&) override {
    commit = NumberAfterTag<uint64_t>(key.ToStringView());
  }
  bool Continue() override { return !commit.has_value(); }

  std::optional<uint64_t> commit;
};

class LaterCommitFilter : public rocksdb::WalFilter {
 public:
  explicit LaterCommitFilter(uint64_t last_commit) : last_commit_(last_commit) {}

  const char* Name() const override { return "LaterCommitFilter"; }

  WalProcessingOption LogRecord(const rocksdb::WriteBatch& batch, rocksdb::WriteBatch*, bool*) const override {
    CommitNumberReader reader;
    if (!batch.Iterate(&reader).ok()) return WalProcessingOption::kCorruptedRecord;
    return reader.commit > last_commit_ ? WalProcessingOption::kIgnoreCurrentRecord
                                        : WalProcessingOption::kContinueProcessing;
  }

 private:
  const uint64_t last_commit_;
};

}  // namespace

absl::StatusOr<StoredCatalog> ReadCatalog(const RocksDatabase& database) {
  StoredCatalog catalog;
  const std::unique_ptr<rocksdb::Iterator> records = database.ScanCatalog();
  if (records->Valid()) {
    RETURN_IF_ERROR(CheckFormat(*records));
    for (records->Next(); records->Valid(); records->Next()) {
      RETURN_IF_ERROR(DecodeRecord(records->key().ToStringView(), records->value().ToStringView(), catalog));
    }
  }
  RETURN_IF_ERROR(FromRocks(records->status()));
  return catalog;
}

absl::Status ReplayStored(RocksDatabase& database, Follower& follower, const Cancellation& cancellation,
                          absl::FunctionRef<absl::Status(CollectionKey, const absl::Status&)> damaged) {
  ASSIGN_OR_RETURN(StoredCatalog catalog, ReadCatalog(database));
  for (auto& [key, collection] : catalog.collections) {
    if (cancellation.Requested()) return absl::CancelledError("loading was cancelled");
    follower.Apply(std::move(collection.creation));
    for (PutTuning& tuning : collection.tunings) follower.Apply(std::move(tuning));
    if (!collection.has_points) continue;
    const absl::Status replayed = ReplayPoints(database, key, follower, cancellation);
    if (!replayed.ok()) RETURN_IF_ERROR(absl::IsCancelled(replayed) ? replayed : damaged(key, replayed));
  }
  if (!catalog.aliases.targets.empty()) follower.Apply(std::move(catalog.aliases));
  return absl::OkStatus();
}

// A batch refuses only a key or a value of 4 GiB, so these cannot fail.
CommitRecords::CommitRecords(RocksDatabase& database, uint64_t commit, size_t bytes)
    : database_(database), batch_(bytes) {
  batch_.Put(Tagged(kCommit, commit), "");
  if (commit == 0) {
    batch_.Put(kFormatKey, std::to_string(kFormatVersion));
  } else {
    // Unlike Delete, it vanishes together with the record at the first flush.
    batch_.SingleDelete(Tagged(kCommit, commit - 1));
  }
}

absl::Status CommitRecords::Add(const Change& change) {
  return std::visit([this](const auto& kind) { return Encode(kind); }, change);
}

absl::Status CommitRecords::SetMark(const std::string& mark) { return FromRocks(batch_.Put(kMarkKey, mark)); }

absl::Status CommitRecords::Encode(const CreateCollection& change) {
  RETURN_IF_ERROR(FromRocks(batch_.Put(PartKey(change.key, kSettings), change.settings)));
  return Encode(NameCollection{change.key, change.name});
}

absl::Status CommitRecords::Encode(const NameCollection& change) {
  if (change.replaced) RETURN_IF_ERROR(Encode(DropCollection{*change.replaced}));
  return FromRocks(batch_.Put(PartKey(change.key, kName), change.name));
}

absl::Status CommitRecords::Encode(const DropCollection& change) {
  return FromRocks(batch_.DeleteRange(Tagged(kCollection, change.key), PartKey(change.key, kAfterAllParts)));
}

absl::Status CommitRecords::Encode(const SetAliases& change) {
  for (const auto& [alias, target] : change.targets) {
    RETURN_IF_ERROR(FromRocks(target.empty() ? batch_.Delete(kAlias + alias) : batch_.Put(kAlias + alias, target)));
  }
  return absl::OkStatus();
}

absl::Status CommitRecords::Encode(const UpsertPoints& change) {
  ASSIGN_OR_RETURN(rocksdb::ColumnFamilyHandle* const family, database_.FindOrCreatePoints(change.key));
  RETURN_IF_ERROR(FromRocks(batch_.Put(PartKey(change.key, kHasPoints), "")));
  const PointBatch& points = change.points;
  for (size_t row = 0; row < points.size(); ++row) {
    const std::string shape = PointShape(points, row);
    const rocksdb::Slice id = points.ids[row];
    const std::array<rocksdb::Slice, 3> value = {shape, points.VectorBytes(row), points.payloads[row]};
    RETURN_IF_ERROR(FromRocks(batch_.Put(family, {&id, 1}, {value.data(), value.size()})));
  }
  return absl::OkStatus();
}

absl::Status CommitRecords::Encode(const DeletePoints& change) {
  rocksdb::ColumnFamilyHandle* const family = database_.FindPoints(change.key);
  if (family == nullptr) return absl::OkStatus();
  for (const std::string& id : change.ids) RETURN_IF_ERROR(FromRocks(batch_.Delete(family, id)));
  return absl::OkStatus();
}

absl::Status CommitRecords::Encode(const PutTuning& change) {
  return FromRocks(batch_.Put(Tagged(kCollection, change.key) + Tagged(kTuning, change.slot), change.tuning));
}

std::unique_ptr<rocksdb::WalFilter> DiscardCommitsAfter(uint64_t last_commit) {
  return std::make_unique<LaterCommitFilter>(last_commit);
}

}  // namespace robustnn
