#include "client/cli/import_target.h"

#include "client/cli/flag_values.h"
#include "client/cli/import_settings.h"
#include "client/cli/progress.h"
#include "core/runtime/status_macros.h"
#include "fmt/format.h"

namespace robustnn::cli {
namespace {

void NoteGuarantee(const v1::Collection& collection) {
  if (!collection.has_guarantee()) return;
  const v1::Guarantee& guarantee = collection.guarantee();
  constexpr double kMebibyte = 1 << 20;
  Note(
      fmt::format("Guaranteed profile: {} points take {} embeddings and about {:.1f} MiB. With --bicriteria, a search "
                  "drops {:.3g} times as much and is within {:.3g} times the nearest distance.",
                  guarantee.points(), guarantee.embeddings(), static_cast<double>(guarantee.memory_bytes()) / kMebibyte,
                  guarantee.budgets(), guarantee.distance_factor()));
}

}  // namespace

absl::Status ImportTarget::CreateOrCheck(const files::VectorFileInfo& info) {
  absl::StatusOr<v1::Collection> state = client_.DescribeCollection(command_.collection);
  if (absl::IsNotFound(state.status())) {
    ASSIGN_OR_RETURN(const v1::CollectionSettings settings, NewSettings(command_, info));
    state = client_.CreateCollection(command_.collection, settings);
    created_ = state.ok();
    // Another import may have created it meanwhile.
    if (absl::IsAlreadyExists(state.status())) state = client_.DescribeCollection(command_.collection);
  }
  RETURN_IF_ERROR(state.status());
  points_before_ = state->points();
  if (info.dimension == 0 && !IsSparse(state->settings())) {
    return absl::InvalidArgumentError(fmt::format("ratings need a sparse collection, and '{}' is {}; use a new name",
                                                  command_.collection,
                                                  ElementTypeText(state->settings().element_type())));
  }
  if (!created_) {
    NoteIgnoredSettings(info, *state);
    return CheckFlagsAgree(command_, *state);
  }
  NoteGuarantee(*state);
  return absl::OkStatus();
}

bool ImportTarget::DropIfNewAndEmpty() const {
  if (!created_) return false;
  // Another import may have filled it meanwhile.
  const absl::StatusOr<v1::Collection> state = client_.DescribeCollection(command_.collection);
  return state.ok() && state->points() == 0 && client_.DropCollection(command_.collection).ok();
}

}  // namespace robustnn::cli
