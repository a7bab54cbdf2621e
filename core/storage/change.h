#ifndef ROBUSTNN_CORE_STORAGE_CHANGE_H_
#define ROBUSTNN_CORE_STORAGE_CHANGE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/records/point_batch.h"

// Everything that can happen to a catalogue. Each change is atomic.
namespace robustnn {

// Stands for one collection for good: a name can pass to another, but a key is never used again.
using CollectionKey = uint64_t;

// A store keeps `settings`, and `tuning` below, without reading them.
struct CreateCollection {
  CollectionKey key = 0;
  // Empty while the collection is being restored.
  std::string name;
  std::string settings;
};

// Names a restored collection, and drops the one that had the name.
struct NameCollection {
  CollectionKey key = 0;
  std::string name;
  std::optional<CollectionKey> replaced;
};

struct DropCollection {
  CollectionKey key = 0;
};

// From each alias to a collection's name, or to "" to remove the alias.
struct SetAliases {
  std::map<std::string, std::string> targets;
};

// The ids are distinct, and the vectors have the collection's type and dimension.
struct UpsertPoints {
  CollectionKey key = 0;
  PointBatch points;
};

// Some of the ids may be absent, or repeated.
struct DeletePoints {
  CollectionKey key = 0;
  std::vector<std::string> ids;
};

// Replaces what the slot held.
struct PutTuning {
  CollectionKey key = 0;
  uint8_t slot = 0;
  std::string tuning;
};

using Change =
    std::variant<CreateCollection, NameCollection, DropCollection, SetAliases, UpsertPoints, DeletePoints, PutTuning>;

// The collection that must exist for the change to be made.
inline std::optional<CollectionKey> Subject(const Change& change) {
  if (std::holds_alternative<CreateCollection>(change)) return std::nullopt;
  return std::visit(
      [](const auto& kind) -> std::optional<CollectionKey> {
        if constexpr (requires { kind.key; }) return kind.key;
        return std::nullopt;
      },
      change);
}

inline std::optional<CollectionKey> Dropped(const Change& change) {
  if (const auto* drop = std::get_if<DropCollection>(&change)) return drop->key;
  if (const auto* naming = std::get_if<NameCollection>(&change)) return naming->replaced;
  return std::nullopt;
}

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_STORAGE_CHANGE_H_
