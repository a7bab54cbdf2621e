#include "core/storage/change_encoding.h"

#include <fmt/core.h>

#include <array>
#include <variant>

#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"

namespace robustnn {
namespace {

constexpr size_t kShapeBytes = 1 + sizeof(uint32_t);

constexpr size_t kReplayBytes = size_t{4} << 20;
constexpr size_t kReplayPoints = 16'000;

// A change is one of these, its collection's key in 8 bytes, and fields that each follow a length of 4 bytes.
constexpr char kCreate = 'c';
constexpr char kName = 'n';
constexpr char kDrop = 'x';
constexpr char kAliases = 'a';
constexpr char kUpsert = 'u';
constexpr char kDelete = 'd';
constexpr char kTuning = 't';

class FieldWriter {
 public:
  FieldWriter(char kind, CollectionKey key) : bytes_(kind + BigEndian(key)) {}

  FieldWriter& Add(std::string_view field) {
    bytes_.append(BigEndian<uint32_t>(field.size())).append(field);
    return *this;
  }
  std::string Finish() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// Reading past the end gives empty fields, and is remembered.
class FieldReader {
 public:
  explicit FieldReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view Take(size_t count) {
    overrun_ = overrun_ || count > rest_.size();
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::string_view Next() { return Take(FromBigEndian<uint32_t>(Take(sizeof(uint32_t)))); }

  bool done() const { return rest_.empty(); }
  bool overrun() const { return overrun_; }

 private:
  std::string_view rest_;
  bool overrun_ = false;
};

std::string Encode(const CreateCollection& change) {
  return FieldWriter(kCreate, change.key).Add(change.name).Add(change.settings).Finish();
}

std::string Encode(const NameCollection& change) {
  FieldWriter fields(kName, change.key);
  fields.Add(change.name);
  if (change.replaced) fields.Add(BigEndian(*change.replaced));
  return fields.Finish();
}

std::string Encode(const DropCollection& change) { return FieldWriter(kDrop, change.key).Finish(); }

std::string Encode(const SetAliases& change) {
  FieldWriter fields(kAliases, 0);
  for (const auto& [alias, target] : change.targets) fields.Add(alias).Add(target);
  return fields.Finish();
}

std::string Encode(const UpsertPoints& change) {
  FieldWriter fields(kUpsert, change.key);
  for (size_t row = 0; row < change.points.size(); ++row) {
    fields.Add(change.points.ids[row]).Add(EncodePoint(change.points, row));
  }
  return fields.Finish();
}

std::string Encode(const DeletePoints& change) {
  FieldWriter fields(kDelete, change.key);
  for (const std::string& id : change.ids) fields.Add(id);
  return fields.Finish();
}

std::string Encode(const PutTuning& change) {
  return FieldWriter(kTuning, change.key).Add(BigEndian(change.slot)).Add(change.tuning).Finish();
}

NameCollection DecodeNaming(CollectionKey key, FieldReader& fields) {
  NameCollection naming{key, std::string(fields.Next())};
  if (!fields.done()) naming.replaced = FromBigEndian<CollectionKey>(fields.Next());
  return naming;
}

SetAliases DecodeAliases(FieldReader& fields) {
  SetAliases aliases;
  while (!fields.done()) {
    const std::string_view alias = fields.Next();
    aliases.targets.emplace(alias, fields.Next());
  }
  return aliases;
}

absl::StatusOr<Change> DecodeUpsert(CollectionKey key, FieldReader& fields, Shard shard) {
  UpsertPoints upsert{key};
  while (!fields.done()) {
    const std::string_view id = fields.Next();
    const std::string_view record = fields.Next();
    if (shard.Holds(id)) RETURN_IF_ERROR(DecodePoint(id, record, upsert.points));
  }
  return Change(std::move(upsert));
}

DeletePoints DecodeDeletion(CollectionKey key, FieldReader& fields, Shard shard) {
  DeletePoints deletion{key};
  while (!fields.done()) {
    if (const std::string_view id = fields.Next(); shard.Holds(id)) deletion.ids.emplace_back(id);
  }
  return deletion;
}

absl::StatusOr<Change> Decode(FieldReader& fields, Shard shard) {
  const auto kind = FromBigEndian<uint8_t>(fields.Take(1));
  const auto key = FromBigEndian<CollectionKey>(fields.Take(sizeof(CollectionKey)));
  switch (kind) {
    case kCreate:
      return Change(CreateCollection{key, std::string(fields.Next()), std::string(fields.Next())});
    case kName:
      return Change(DecodeNaming(key, fields));
    case kDrop:
      return Change(DropCollection{key});
    case kAliases:
      return Change(DecodeAliases(fields));
    case kUpsert:
      return DecodeUpsert(key, fields, shard);
    case kDelete:
      return Change(DecodeDeletion(key, fields, shard));
    case kTuning:
      return Change(PutTuning{key, FromBigEndian<uint8_t>(fields.Next()), std::string(fields.Next())});
    default:
      return absl::DataLossError("a logged change is of no known kind");
  }
}

}  // namespace

absl::Status MalformedRecord(std::string_view key) {
  return absl::DataLossError(fmt::format("the record {} is malformed", Quoted(key)));
}

std::string PointShape(const PointBatch& points, size_t row) {
  return static_cast<char>(points.type) +
         BigEndian<uint32_t>(points.VectorBytes(row).size() / ElementBytes(points.type));
}

std::string EncodePoint(const PointBatch& points, size_t row) {
  std::string record = PointShape(points, row);
  record.append(points.VectorBytes(row)).append(points.payloads[row]);
  return record;
}

absl::Status DecodePoint(std::string_view id, std::string_view record, PointBatch& points) {
  if (record.size() < kShapeBytes) return MalformedRecord(id);
  VectorsView vector{static_cast<ElementType>(record[0]), FromBigEndian<uint32_t>(record.substr(1)), 1,
                     record.data() + kShapeBytes};
  const std::array<size_t, 2> starts = {0, vector.row_bytes()};
  if (vector.sparse()) vector = {vector.type, 0, 1, vector.data, starts.data()};
  if (points.size() == 0) {
    points.type = vector.type;
    points.dimension = vector.dimension;
  }
  const size_t payload_start = kShapeBytes + starts[1];
  if (vector.type > ElementType::kSparse || vector.type != points.type || vector.dimension != points.dimension ||
      record.size() < payload_start) {
    return MalformedRecord(id);
  }
  points.Add(std::string(id), vector, EncodedPayload(record.substr(payload_start)));
  return absl::OkStatus();
}

std::string EncodeChange(const Change& change) {
  return std::visit([](const auto& kind) { return Encode(kind); }, change);
}

absl::StatusOr<Change> DecodeChange(std::string_view bytes, Shard shard) {
  FieldReader fields(bytes);
  absl::StatusOr<Change> change = Decode(fields, shard);
  if (change.ok() && (fields.overrun() || !fields.done())) {
    return absl::DataLossError("a logged change has the wrong length");
  }
  return change;
}

absl::Status PointReplay::Add(std::string_view id, std::string_view record) {
  if (points_.size() == 0 && cancellation_.Requested()) return absl::CancelledError("loading was cancelled");
  RETURN_IF_ERROR(DecodePoint(id, record, points_));
  bytes_ += id.size() + record.size();
  if (bytes_ >= kReplayBytes || points_.size() >= kReplayPoints) Flush();
  return absl::OkStatus();
}

void PointReplay::Flush() {
  bytes_ = 0;
  if (points_.size() > 0) sink_(UpsertPoints{key_, std::exchange(points_, {})});
}

}  // namespace robustnn
