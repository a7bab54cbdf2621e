#include "core/collection/snapshots.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "core/collection/checks.h"
#include "core/collection/limits.h"
#include "core/collection/snapshot_file.h"
#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"
#include "core/storage/checked_file.h"
#include "core/storage/folders.h"

namespace robustnn {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExtension = ".snapshot";

std::optional<SnapshotInfo> InfoOf(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return SnapshotInfo{path.stem(), static_cast<size_t>(status.st_size), status.st_mtime};
}

std::string DefaultName(const std::string& collection) {
  const std::string time = absl::FormatTime("-%Y%m%d-%H%M%E3S", absl::Now(), absl::UTCTimeZone());
  return collection.substr(0, limits::kNameBytes - time.size()) + time;
}

// Removes what crashed writers left. Another server may be writing to the same folder.
void RemoveAbandoned(const fs::path& folder) {
  for (const fs::path& path : ListFolder(folder)) {
    if (path.extension() != kPartialExtension || path.stem().stem().extension() != kExtension) continue;
    const std::optional<SnapshotInfo> info = InfoOf(path);
    if (info && absl::FromUnixSeconds(info->unix_seconds) < absl::Now() - absl::Hours(1)) unlink(path.c_str());
  }
}

}  // namespace

Snapshots::Snapshots(Catalog& catalog, fs::path folder) : catalog_(catalog), folder_(std::move(folder)) {}

absl::Status Snapshots::CheckFolder() const {
  if (!folder_.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError("the server has no snapshot folder; start it with --snapshot-dir");
}

absl::StatusOr<fs::path> Snapshots::PathOf(const std::string& name) const {
  RETURN_IF_ERROR(CheckFolder());
  RETURN_IF_ERROR(CheckName(name, "snapshot"));
  return folder_ / (name + std::string(kExtension));
}

absl::StatusOr<fs::path> Snapshots::ExistingPathOf(const std::string& name) const {
  ASSIGN_OR_RETURN(fs::path path, PathOf(name));
  if (!InfoOf(path)) return absl::NotFoundError(fmt::format("there is no snapshot named {}", Quoted(name)));
  return path;
}

absl::StatusOr<SnapshotInfo> Snapshots::Create(const std::string& collection, const std::string& name,
                                               const Cancellation& cancellation) const {
  if (const Shard shard = catalog_.shard(); shard.count > 1) {
    return absl::FailedPreconditionError(
        fmt::format("this node holds only shard {}/{}, so it cannot take a snapshot; export the collection, or back up "
                    "the database",
                    shard.index, shard.count));
  }
  ASSIGN_OR_RETURN(const auto source, catalog_.Find(collection));
  ASSIGN_OR_RETURN(const fs::path path, PathOf(name.empty() ? DefaultName(collection) : name));
  const auto check_free = [&] {
    if (!InfoOf(path)) return absl::OkStatus();
    return absl::AlreadyExistsError(fmt::format("there is already a snapshot named {}", Quoted(path.stem().string())));
  };
  RETURN_IF_ERROR(check_free());
  RemoveAbandoned(folder_);
  const std::shared_ptr<const Contents> contents = source->contents();
  const auto write = [&](std::ostream& out) {
    RETURN_IF_ERROR(WriteSnapshot(source->schema(), *contents, out, cancellation));
    return check_free();
  };
  RETURN_IF_ERROR(WriteCheckedFile(path, write));
  SnapshotInfo info = InfoOf(path).value_or(SnapshotInfo{path.stem()});
  info.points = CountPoints(*contents, {}, {});
  return info;
}

absl::StatusOr<std::vector<SnapshotInfo>> Snapshots::List() const {
  RETURN_IF_ERROR(CheckFolder());
  std::vector<SnapshotInfo> infos;
  for (const fs::path& path : ListFolder(folder_)) {
    if (path.extension() != kExtension || !CheckName(path.stem().string()).ok()) continue;
    if (std::optional<SnapshotInfo> info = InfoOf(path)) infos.push_back(*std::move(info));
  }
  std::ranges::sort(infos, {}, &SnapshotInfo::name);
  return infos;
}

absl::Status Snapshots::Delete(const std::string& name) const {
  ASSIGN_OR_RETURN(const fs::path path, ExistingPathOf(name));
  std::error_code error;
  fs::remove(path, error);
  if (!error) return absl::OkStatus();
  return absl::FailedPreconditionError(fmt::format("cannot remove the snapshot {}: {}", Quoted(name), error.message()));
}

absl::Status Snapshots::Restore(const std::string& name, const std::string& collection, bool replace,
                                const Cancellation& cancellation) const {
  ASSIGN_OR_RETURN(const fs::path path, ExistingPathOf(name));
  return ReadCheckedFile(path, [&](std::istream& in) {
    ASSIGN_OR_RETURN(const CollectionSettings settings, ReadSnapshotSettings(in));
    return catalog_.CreateFilled(collection, settings, replace,
                                 [&](Collection& target) { return ReadSnapshotContents(in, target, cancellation); });
  });
}

}  // namespace robustnn
