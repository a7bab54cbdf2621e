#ifndef ROBUSTNN_CORE_STORAGE_ROCKS_RECORDS_H_
#define ROBUSTNN_CORE_STORAGE_ROCKS_RECORDS_H_

#include <rocksdb/db.h>
#include <rocksdb/wal_filter.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/runtime/cancellation.h"
#include "core/storage/change.h"
#include "core/storage/rocks_database.h"
#include "core/storage/store.h"

// How changes lie in RocksDB. Numbers are big-endian, so that keys sort by them.
//
// The catalogue:
//   "#format"              the format version, in decimal. No later version may move it.
//   'a' alias              the collection's name
//   'c' key:8 'n'          the name
//   'c' key:8 'p'          empty; says that the collection has a family of points
//   'c' key:8 's'          the settings
//   'c' key:8 't' slot:1   a tuning
//   'm'                    only in a local copy: where it stands in the shared store
//   'w' commit:8           empty; the number of the last commit
// A collection's points:
//   id                     the point's record, as in change_encoding.h
namespace robustnn {

struct StoredCollection {
  CreateCollection creation;
  std::vector<PutTuning> tunings;
  bool has_points = false;
};

struct StoredCatalog {
  // Each commit adds its number and removes the one before, so there are several if the log has a gap.
  std::vector<uint64_t> commits;
  std::map<CollectionKey, StoredCollection> collections;
  SetAliases aliases;
  std::string mark;
};

// Has no commits if the database is empty. FAILED_PRECONDITION if it has a newer format.
absl::StatusOr<StoredCatalog> ReadCatalog(const RocksDatabase& database);

// Hands `follower` everything, in the order of Store::Follow. It tells `damaged` why a collection's points
// cannot all be read, and goes on unless that returns an error.
absl::Status ReplayStored(RocksDatabase& database, Follower& follower, const Cancellation& cancellation,
                          absl::FunctionRef<absl::Status(CollectionKey, const absl::Status&)> damaged);

// The records of one commit. Commit 0 stamps a new store.
class CommitRecords {
 public:
  // `bytes` is a guess at the size.
  CommitRecords(RocksDatabase& database, uint64_t commit, size_t bytes);

  // Creates a family for points where one is needed. Dropping one is left to the caller, once the
  // commit is durable.
  absl::Status Add(const Change& change);
  absl::Status SetMark(const std::string& mark);

  rocksdb::WriteBatch& batch() { return batch_; }

 private:
  absl::Status Encode(const CreateCollection& change);
  absl::Status Encode(const NameCollection& change);
  absl::Status Encode(const DropCollection& change);
  absl::Status Encode(const SetAliases& change);
  absl::Status Encode(const UpsertPoints& change);
  absl::Status Encode(const DeletePoints& change);
  absl::Status Encode(const PutTuning& change);

  RocksDatabase& database_;
  rocksdb::WriteBatch batch_;
};

// Makes an opening leave out the commits after `last_commit`, and an opening for writing erase them.
std::unique_ptr<rocksdb::WalFilter> DiscardCommitsAfter(uint64_t last_commit);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_STORAGE_ROCKS_RECORDS_H_
