#include "core/collection/catalog.h"

#include <fmt/core.h>

#include "core/collection/checks.h"
#include "core/collection/limits.h"
#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"

namespace robustnn {
namespace {

absl::Status NotFound(const std::string& name) {
  RETURN_IF_ERROR(CheckName(name));
  return absl::NotFoundError(fmt::format("there is no collection named {}", Quoted(name)));
}

}  // namespace

Catalog::Catalog(const EngineOptions& options) : engine_(std::make_shared<Engine>(options)) {}

Catalog::~Catalog() {
  for (const auto& [name, collection] : collections_) collection->Close();
}

absl::StatusOr<std::shared_ptr<Collection>> Catalog::Create(const std::string& name,
                                                            const CollectionSettings& settings) {
  RETURN_IF_ERROR(CheckName(name));
  ASSIGN_OR_RETURN(auto collection, Collection::Create(name, settings, engine_));
  const std::scoped_lock lock(mutex_);
  if (collections_.contains(name)) {
    return absl::AlreadyExistsError(fmt::format("there is already a collection named {}", Quoted(name)));
  }
  if (collections_.size() == limits::kCollections) {
    return absl::ResourceExhaustedError(
        fmt::format("a server holds at most {} collections; drop one first", limits::kCollections));
  }
  return collections_.emplace(name, std::move(collection)).first->second;
}

absl::StatusOr<std::shared_ptr<Collection>> Catalog::Find(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = collections_.find(name);
  if (found == collections_.end()) return NotFound(name);
  return found->second;
}

std::vector<std::shared_ptr<Collection>> Catalog::List() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<Collection>> collections;
  collections.reserve(collections_.size());
  for (const auto& [name, collection] : collections_) collections.push_back(collection);
  return collections;
}

absl::Status Catalog::Drop(const std::string& name) {
  std::unique_lock lock(mutex_);
  const auto dropped = collections_.extract(name);
  // Freeing a large collection must not hold up requests for the others.
  lock.unlock();
  if (dropped.empty()) return NotFound(name);
  dropped.mapped()->Close();
  return absl::OkStatus();
}

}  // namespace robustnn
