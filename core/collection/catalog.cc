#include "core/collection/catalog.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/collection/checks.h"
#include "core/collection/limits.h"
#include "core/collection/stored_forms.h"
#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"
#include "core/storage/volatile_store.h"

namespace robustnn {
namespace {

CollectionKey NewKey() {
  std::random_device random;
  return std::uniform_int_distribution<CollectionKey>(1, UINT64_MAX - 1)(random);
}

absl::Status IsAnAlias(const std::string& alias, const Replica::Entry& entry, std::string_view advice) {
  return Invalid("{} is an alias of the collection {}; {}", Quoted(alias), Quoted(entry.name), advice);
}

// Claims room for an empty collection, or for as many points as it expects.
absl::Status Reserve(const Schema& schema, MemoryBudget::Claim& claim) {
  const size_t expected = schema.settings.expected_points;
  absl::Status status = claim.Reserve({}, schema.NeedFor(expected, 0));
  if (status.ok() || expected == 0) return status;
  return absl::ResourceExhaustedError(
      fmt::format("the guaranteed profile needs {} embeddings for {} points, so lower delta, raise epsilon or use the "
                  "fast profile: {}",
                  schema.GuaranteeAt(expected).embeddings, expected, std::string(status.message())));
}

CollectionInfo InfoOf(const Replica::Entry& entry, const std::multimap<std::string, std::string>& aliases) {
  CollectionInfo info = entry.collection ? entry.collection->Describe() : CollectionInfo{.damage = entry.damage};
  info.name = entry.name;
  for (auto [alias, end] = aliases.equal_range(entry.name); alias != end; ++alias)
    info.aliases.push_back(alias->second);
  return info;
}

absl::StatusOr<std::shared_ptr<Collection>> CollectionOf(Replica::Entry entry) {
  if (entry.collection) return std::move(entry.collection);
  return absl::DataLossError(entry.damage + "; drop it, or restore it from a snapshot");
}

}  // namespace

Catalog::Catalog(const EngineOptions& options) : Catalog(options, std::make_unique<VolatileStore>()) {
  Load().IgnoreError();
}

Catalog::Catalog(const EngineOptions& options, std::unique_ptr<Store> store)
    : engine_(std::make_shared<Engine>(options)), store_(std::move(store)), replica_(engine_, *store_) {}

Catalog::~Catalog() {
  store_->Unfollow();
  replica_.Close();
  // Collections that others still hold keep the engine, which must stop touching the files.
  engine_->indexer.Stop();
}

absl::Status Catalog::Load(const Cancellation& cancellation) {
  RETURN_IF_ERROR(store_->Follow(replica_, cancellation));
  // These are what is left of restores that did not finish. One that cannot go now goes at the next start.
  for (const Replica::Entry& entry : replica_.Entries()) {
    if (entry.name.empty()) DropIfHidden(entry.key, /*ours=*/false);
  }
  loaded_ = true;
  return absl::OkStatus();
}

// A shared store may have named it, even by a change whose call failed.
void Catalog::DropIfHidden(CollectionKey key, bool ours) {
  const auto decide = [&]() -> absl::StatusOr<Change> {
    const std::optional<Replica::Entry> entry = replica_.Find(key);
    if (entry && entry->name.empty() && (ours || store_->IsAbandoned(key))) return DropCollection{key};
    return absl::AbortedError("it is not to be dropped");
  };
  store_->Decide(decide).IgnoreError();
}

absl::Status Catalog::CheckReady() const {
  return ready() ? absl::OkStatus()
                 : absl::UnavailableError("the stored collections are still loading; try again soon");
}

absl::Status Catalog::CheckNameIsFree(const std::string& name, bool replace) const {
  const std::optional<Replica::Entry> holder = replica_.Find(name);
  if (!holder || (replace && holder->name == name)) return absl::OkStatus();
  return absl::AlreadyExistsError(
      fmt::format("there is already {} named {}", holder->name == name ? "a collection" : "an alias", Quoted(name)));
}

absl::StatusOr<Replica::Entry> Catalog::Add(const std::string& name, const CollectionSettings& settings) {
  ASSIGN_OR_RETURN(const Schema schema, Schema::Create(settings));
  const CollectionKey key = NewKey();
  MemoryBudget::Claim claim(engine_->budget);
  const auto decide = [&]() -> absl::StatusOr<Change> {
    RETURN_IF_ERROR(CheckNameIsFree(name, /*replace=*/false));
    if (replica_.size() >= limits::kCollections) {
      return absl::ResourceExhaustedError(
          fmt::format("a server holds at most {} collections; drop one first", limits::kCollections));
    }
    RETURN_IF_ERROR(Reserve(schema, claim));
    return CreateCollection{key, name, EncodeSettings(settings)};
  };
  RETURN_IF_ERROR(store_->Decide(decide).status());
  std::optional<Replica::Entry> entry = replica_.Find(key);
  if (!entry) return CollectionDropped();
  return *std::move(entry);
}

absl::StatusOr<std::shared_ptr<Collection>> Catalog::Create(const std::string& name,
                                                            const CollectionSettings& settings) {
  RETURN_IF_ERROR(CheckReady());
  RETURN_IF_ERROR(CheckName(name));
  ASSIGN_OR_RETURN(Replica::Entry entry, Add(name, settings));
  return CollectionOf(std::move(entry));
}

absl::Status Catalog::CreateFilled(const std::string& name, const CollectionSettings& settings, bool replace,
                                   absl::FunctionRef<absl::Status(Collection&)> fill) {
  RETURN_IF_ERROR(CheckReady());
  RETURN_IF_ERROR(CheckName(name));
  RETURN_IF_ERROR(CheckNameIsFree(name, replace));
  ASSIGN_OR_RETURN(const Replica::Entry hidden, Add("", settings));
  absl::Cleanup undo = [&] { DropIfHidden(hidden.key, /*ours=*/true); };
  ASSIGN_OR_RETURN(const auto collection, CollectionOf(hidden));
  RETURN_IF_ERROR(fill(*collection));
  const auto decide = [&]() -> absl::StatusOr<Change> {
    const std::optional<Replica::Entry> filled = replica_.Find(hidden.key);
    RETURN_IF_ERROR(filled ? CollectionOf(*filled).status() : CollectionDropped());
    RETURN_IF_ERROR(CheckNameIsFree(name, replace));
    const std::optional<Replica::Entry> holder = replica_.Find(name);
    return NameCollection{hidden.key, name, holder ? std::optional(holder->key) : std::nullopt};
  };
  RETURN_IF_ERROR(store_->Decide(decide).status());
  std::move(undo).Cancel();
  return absl::OkStatus();
}

absl::StatusOr<Replica::Entry> Catalog::EntryOf(const std::string& name) const {
  RETURN_IF_ERROR(CheckReady());
  std::optional<Replica::Entry> entry = replica_.Find(name);
  // A reload may have begun in between.
  RETURN_IF_ERROR(CheckReady());
  if (entry) return *std::move(entry);
  RETURN_IF_ERROR(CheckName(name));
  return absl::NotFoundError(fmt::format("there is no collection named {}", Quoted(name)));
}

absl::StatusOr<std::shared_ptr<Collection>> Catalog::Find(const std::string& name) const {
  ASSIGN_OR_RETURN(Replica::Entry entry, EntryOf(name));
  return CollectionOf(std::move(entry));
}

absl::StatusOr<CollectionInfo> Catalog::Describe(const std::string& name) const {
  ASSIGN_OR_RETURN(const Replica::Entry entry, EntryOf(name));
  return InfoOf(entry, replica_.AliasesByTarget());
}

std::vector<CollectionInfo> Catalog::List() const {
  std::vector<CollectionInfo> infos;
  if (!ready()) return infos;
  const auto aliases = replica_.AliasesByTarget();
  for (const Replica::Entry& entry : replica_.Entries()) {
    if (!entry.name.empty()) infos.push_back(InfoOf(entry, aliases));
  }
  std::ranges::sort(infos, {}, &CollectionInfo::name);
  return infos;
}

MemoryUse Catalog::memory() const { return {engine_->budget.limit(), engine_->budget.needed()}; }

absl::Status Catalog::Drop(const std::string& name) {
  // Held to the end, so that freeing a large collection does not hold up other writes.
  ASSIGN_OR_RETURN(Replica::Entry entry, EntryOf(name));
  const auto decide = [&]() -> absl::StatusOr<Change> {
    ASSIGN_OR_RETURN(entry, EntryOf(name));
    if (entry.name != name) return IsAnAlias(name, entry, "remove the alias, or drop the collection by its own name");
    const auto aliases = replica_.AliasesByTarget();
    if (!aliases.contains(name)) return DropCollection{entry.key};
    return absl::FailedPreconditionError(fmt::format("the alias {} stands for {}; move or remove it first",
                                                     Quoted(aliases.find(name)->second), Quoted(name)));
  };
  RETURN_IF_ERROR(store_->Decide(decide).status());
  // So that the caller's next write finds the room.
  if (entry.collection) entry.collection->Retire();
  return absl::OkStatus();
}

absl::Status Catalog::CheckAlias(const std::string& alias, const std::string& target) const {
  RETURN_IF_ERROR(CheckName(alias, "alias"));
  if (const std::optional<Replica::Entry> holder = replica_.Find(alias); holder && holder->name == alias) {
    return absl::AlreadyExistsError(fmt::format("{} is a collection, so it cannot be an alias", Quoted(alias)));
  }
  ASSIGN_OR_RETURN(const Replica::Entry entry, EntryOf(target));
  return entry.name == target ? absl::OkStatus() : IsAnAlias(target, entry, "name the collection itself");
}

absl::Status Catalog::UpdateAliases(const std::map<std::string, std::string>& set,
                                    const std::vector<std::string>& remove) {
  RETURN_IF_ERROR(CheckReady());
  RETURN_IF_ERROR(
      CheckRange("the number of aliases to set or remove", set.size() + remove.size(), 1, limits::kAliases));
  SetAliases change{set};
  for (const std::string& alias : remove) {
    RETURN_IF_ERROR(CheckName(alias, "alias"));
    if (set.contains(alias))
      return Invalid("the alias {} is both set and removed; setting it is enough", Quoted(alias));
    change.targets[alias] = "";
  }
  const auto decide = [&]() -> absl::StatusOr<Change> {
    for (const auto& [alias, target] : set) RETURN_IF_ERROR(CheckAlias(alias, target));
    size_t count = set.size();
    for (const auto& [target, alias] : replica_.AliasesByTarget()) count += change.targets.contains(alias) ? 0 : 1;
    if (count <= limits::kAliases) return std::move(change);
    return absl::ResourceExhaustedError(fmt::format("a server holds at most {} aliases", limits::kAliases));
  };
  return store_->Decide(decide).status();
}

}  // namespace robustnn
