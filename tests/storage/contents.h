#ifndef ROBUSTNN_TESTS_STORAGE_CONTENTS_H_
#define ROBUSTNN_TESTS_STORAGE_CONTENTS_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <tuple>
#include <vector>

#include "core/storage/change.h"
#include "core/storage/store.h"

namespace robustnn {

// What a store should hold, in the plainest form.
struct StoreModel {
  struct Collection {
    std::string name;
    std::string settings;
    std::map<uint8_t, std::string> tunings;
    // The type, dimension, vector and payload of each id.
    std::map<std::string, std::tuple<ElementType, size_t, std::string, std::string>> points;

    bool operator==(const Collection&) const = default;
  };

  // As Follower::Apply. Throws if the change's collection does not exist.
  size_t Apply(const Change& change);

  bool operator==(const StoreModel&) const = default;

  std::map<CollectionKey, Collection> collections;
  std::map<std::string, std::string> aliases;
};

void PrintTo(const StoreModel& contents, std::ostream* out);

struct RecordingFollower : Follower {
  size_t Apply(Change change) override;
  void Lose(CollectionKey key, const absl::Status& cause) override { lost[key] = cause; }
  void StartOver() override {
    contents = {};
    ++reloads;
  }

  StoreModel contents;
  std::map<CollectionKey, absl::Status> lost;
  // The size of each upsert.
  std::vector<size_t> batches;
  size_t replaced = 0;
  size_t reloads = 0;
};

// Points with the ids "first" to "first + count - 1", whose vectors are bytes of `fill`.
UpsertPoints Points(CollectionKey key, size_t first, size_t count, size_t dimension = 8, char fill = 'x');

// Makes changes of every kind.
class RandomChanges {
 public:
  explicit RandomChanges(uint64_t seed) : random_(seed) {}

  // One that `contents` can take.
  Change Next(const StoreModel& contents);

 private:
  size_t Below(size_t limit) { return random_() % limit; }
  std::string Bytes(size_t count);
  std::string Id();
  UpsertPoints Upsert(CollectionKey key);

  std::mt19937_64 random_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_TESTS_STORAGE_CONTENTS_H_
