#include "tests/storage/contents.h"

#include <iterator>
#include <ostream>
#include <set>
#include <variant>

namespace robustnn {

size_t StoreModel::Apply(const Change& change) {
  size_t affected = 0;
  if (const auto* creation = std::get_if<CreateCollection>(&change)) {
    collections[creation->key] = {creation->name, creation->settings};
  } else if (const auto* naming = std::get_if<NameCollection>(&change)) {
    collections.at(naming->key).name = naming->name;
    if (naming->replaced) collections.erase(*naming->replaced);
  } else if (const auto* drop = std::get_if<DropCollection>(&change)) {
    collections.erase(drop->key);
  } else if (const auto* setting = std::get_if<SetAliases>(&change)) {
    for (const auto& [alias, target] : setting->targets) aliases[alias] = target;
    std::erase_if(aliases, [](const auto& alias) { return alias.second.empty(); });
  } else if (const auto* upsert = std::get_if<UpsertPoints>(&change)) {
    const PointBatch& batch = upsert->points;
    auto& points = collections.at(upsert->key).points;
    for (size_t row = 0; row < batch.size(); ++row) {
      affected += points.count(batch.ids[row]);
      points[batch.ids[row]] = {batch.type, batch.dimension, std::string(batch.VectorBytes(row)), batch.payloads[row]};
    }
  } else if (const auto* deletion = std::get_if<DeletePoints>(&change)) {
    for (const std::string& id : deletion->ids) affected += collections.at(deletion->key).points.erase(id);
  } else {
    const auto& tuning = std::get<PutTuning>(change);
    collections.at(tuning.key).tunings[tuning.slot] = tuning.tuning;
  }
  return affected;
}

void PrintTo(const StoreModel& contents, std::ostream* out) {
  for (const auto& [key, collection] : contents.collections) {
    *out << key << " \"" << collection.name << "\": " << collection.points.size() << " points, "
         << collection.tunings.size() << " tunings; ";
  }
  *out << contents.aliases.size() << " aliases";
}

size_t RecordingFollower::Apply(Change change) {
  if (const auto* upsert = std::get_if<UpsertPoints>(&change)) batches.push_back(upsert->points.size());
  const size_t affected = contents.Apply(change);
  replaced += affected;
  return affected;
}

UpsertPoints Points(CollectionKey key, size_t first, size_t count, size_t dimension, char fill) {
  UpsertPoints upsert{key, {.type = ElementType::kUint8, .dimension = dimension}};
  for (size_t id = first; id < first + count; ++id) upsert.points.ids.push_back(std::to_string(id));
  upsert.points.data.assign(count * dimension, fill);
  upsert.points.payloads.resize(count);
  return upsert;
}

Change RandomChanges::Next(const StoreModel& contents) {
  const size_t kind = Below(100);
  if (contents.collections.size() < 2 || kind < 5) {
    return CreateCollection{random_(), Below(4) == 0 ? "" : "c" + std::to_string(Below(1000)), Bytes(Below(40))};
  }
  const auto pick = [&] { return std::next(contents.collections.begin(), Below(contents.collections.size()))->first; };
  const CollectionKey key = pick();
  if (kind < 8) return DropCollection{key};
  if (kind < 12) {
    NameCollection naming{key, "n" + std::to_string(Below(1000))};
    if (const CollectionKey other = pick(); other != key) naming.replaced = other;
    return naming;
  }
  if (kind < 20) return SetAliases{{{"a" + std::to_string(Below(4)), ""}, {"a" + std::to_string(Below(4)), "c"}}};
  if (kind < 28) return PutTuning{key, static_cast<uint8_t>(Below(4) * 85), Bytes(Below(40))};
  if (kind < 50) return DeletePoints{key, {Id(), Id(), Id(), Id(), Id(), Id()}};
  return Upsert(key);
}

std::string RandomChanges::Bytes(size_t count) {
  std::string bytes(count, 0);
  for (char& byte : bytes) byte = static_cast<char>(random_());
  return bytes;
}

// Few enough to collide, with the bytes that trip up an encoding of keys.
std::string RandomChanges::Id() {
  constexpr std::string_view kAlphabet("\0a\xff", 3);
  std::string id(1 + Below(4), 0);
  for (char& letter : id) letter = kAlphabet[Below(kAlphabet.size())];
  return id;
}

UpsertPoints RandomChanges::Upsert(CollectionKey key) {
  std::set<std::string> ids;
  for (size_t i = 1 + Below(30); i > 0; --i) ids.insert(Id());
  PointBatch points{static_cast<ElementType>(key % 3)};
  const bool sparse = points.vectors().sparse();
  if (!sparse) points.dimension = 1 + (key % 601);
  for (const std::string& id : ids) {
    points.ids.push_back(id);
    points.data += Bytes(sparse ? Below(5) * 9 : points.vectors().row_bytes());
    if (sparse) points.starts.push_back(points.data.size());
    points.payloads.push_back(Bytes(Below(3) * 10));
  }
  return {key, std::move(points)};
}

}  // namespace robustnn
