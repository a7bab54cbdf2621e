#include "core/collection/replica.h"

#include <fmt/core.h>

#include <exception>
#include <set>
#include <utility>

#include "core/collection/stored_forms.h"
#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"

namespace robustnn {
namespace {

CollectionKey KeyOf(const auto& change) { return change.key; }
CollectionKey KeyOf(const SetAliases& /*change*/) { return 0; }

}  // namespace

size_t Replica::Apply(Change change) {
  return std::visit([this](auto& given) { return Guarded(KeyOf(given), [&] { return this->Make(given); }); }, change);
}

size_t Replica::Guarded(CollectionKey key, absl::FunctionRef<absl::StatusOr<size_t>()> work) {
  absl::StatusOr<size_t> done;
  try {
    done = work();
  } catch (const std::bad_alloc&) {
    done = absl::ResourceExhaustedError("it is whole on disk but did not fit in memory; restart with more");
  } catch (const std::exception& error) {
    done = absl::InternalError(error.what());
  }
  if (!done.ok()) Lose(key, done.status());
  return done.value_or(0);
}

void Replica::Lose(CollectionKey key, const absl::Status& cause) {
  std::unique_lock lock(mutex_);
  const auto found = held_.find(key);
  if (found == held_.end() || !found->second.entry.damage.empty()) return;
  const std::string damage =
      fmt::format("collection {} cannot be served: {}", Quoted(found->second.entry.name), std::string(cause.message()));
  const Held lost = std::exchange(found->second, {.entry = {key, found->second.entry.name, nullptr, damage}});
  lock.unlock();
  if (lost.segments) lost.segments->Close(/*discard=*/false);
  engine_->options.warn(damage);
}

absl::StatusOr<size_t> Replica::Make(CreateCollection& change) {
  Held held{.entry = {change.key, std::move(change.name)}};
  const auto publish = [&] {
    const std::scoped_lock lock(mutex_);
    if (!held.entry.name.empty()) names_[held.entry.name] = change.key;
    held_[change.key] = held;
  };
  // Settings that cannot be read need an entry to be reported under.
  if (loading_) publish();
  ASSIGN_OR_RETURN(const CollectionSettings settings, DecodeSettings(change.settings));
  ASSIGN_OR_RETURN(Schema schema, Schema::Create(settings));
  held.segments = std::make_shared<SegmentList>(change.key, std::move(schema), *engine_);
  if (loading_) held.segments->StartLoading();
  held.entry.collection = std::make_shared<Collection>(change.key, held.segments, engine_, store_);
  publish();
  return 0;
}

Replica::Held Replica::Extract(CollectionKey key) {
  auto node = held_.extract(key);
  if (node.empty()) return {};
  names_.erase(node.mapped().entry.name);
  if (node.mapped().segments) node.mapped().segments->Close(/*discard=*/true);
  return std::move(node.mapped());
}

size_t Replica::Make(NameCollection& change) {
  Held replaced;
  const std::scoped_lock lock(mutex_);
  if (change.replaced) replaced = Extract(*change.replaced);
  names_[change.name] = change.key;
  held_.at(change.key).entry.name = std::move(change.name);
  return 0;
}

size_t Replica::Make(const DropCollection& change) {
  std::unique_lock lock(mutex_);
  const Held dropped = Extract(change.key);
  lock.unlock();
  if (!dropped.segments) IndexFiles(engine_->options, change.key).Discard();
  return 0;
}

size_t Replica::Make(const SetAliases& change) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [alias, target] : change.targets) {
    if (target.empty()) {
      aliases_.erase(alias);
    } else {
      aliases_[alias] = target;
    }
  }
  return 0;
}

absl::StatusOr<size_t> Replica::Make(UpsertPoints& change) const {
  const std::shared_ptr<SegmentList> segments = SegmentsOf(change.key);
  if (!segments) return 0;
  const CollectionSettings& settings = segments->schema().settings;
  if (change.points.type != settings.element_type || change.points.dimension != settings.dimension) {
    return absl::DataLossError("its stored points do not fit its settings");
  }
  return segments->Upsert(std::move(change.points));
}

size_t Replica::Make(const DeletePoints& change) const {
  const std::shared_ptr<SegmentList> segments = SegmentsOf(change.key);
  return segments ? segments->Delete(change.ids) : 0;
}

absl::StatusOr<size_t> Replica::Make(const PutTuning& change) const {
  const std::shared_ptr<SegmentList> segments = SegmentsOf(change.key);
  if (!segments) return 0;
  ASSIGN_OR_RETURN(Tuning tuning, DecodeTuning(change.tuning, segments->schema()));
  segments->PutTuning(change.slot, std::move(tuning));
  return 0;
}

void Replica::FinishLoading() {
  std::set<CollectionKey> keys;
  for (const Entry& entry : Entries()) {
    keys.insert(entry.key);
    Guarded(entry.key, [&] {
      if (const std::shared_ptr<SegmentList> segments = SegmentsOf(entry.key)) segments->FinishLoading();
      return 0;
    });
  }
  IndexFiles::KeepOnly(engine_->options, keys);
  loading_ = false;
}

void Replica::StartOver() {
  std::unique_lock lock(mutex_);
  loading_ = true;
  const std::map<CollectionKey, Held> former = std::exchange(held_, {});
  names_.clear();
  aliases_.clear();
  lock.unlock();
  for (const auto& [key, held] : former) {
    if (held.segments) held.segments->Supersede();
  }
}

void Replica::Close() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [key, held] : held_) {
    if (held.segments) held.segments->Close(/*discard=*/false);
  }
}

std::shared_ptr<SegmentList> Replica::SegmentsOf(CollectionKey key) const {
  const std::scoped_lock lock(mutex_);
  const auto found = held_.find(key);
  return found == held_.end() ? nullptr : found->second.segments;
}

std::vector<Replica::Entry> Replica::Entries() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Entry> entries;
  entries.reserve(held_.size());
  for (const auto& [key, held] : held_) entries.push_back(held.entry);
  return entries;
}

size_t Replica::size() const {
  const std::scoped_lock lock(mutex_);
  return held_.size();
}

std::optional<Replica::Entry> Replica::Find(CollectionKey key) const {
  const std::scoped_lock lock(mutex_);
  const auto found = held_.find(key);
  return found == held_.end() ? std::nullopt : std::optional(found->second.entry);
}

std::optional<Replica::Entry> Replica::Find(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto alias = aliases_.find(name);
  const auto found = names_.find(alias == aliases_.end() ? name : alias->second);
  return found == names_.end() ? std::nullopt : std::optional(held_.at(found->second).entry);
}

std::multimap<std::string, std::string> Replica::AliasesByTarget() const {
  const std::scoped_lock lock(mutex_);
  std::multimap<std::string, std::string> by_target;
  for (const auto& [alias, target] : aliases_) by_target.emplace(target, alias);
  return by_target;
}

}  // namespace robustnn
