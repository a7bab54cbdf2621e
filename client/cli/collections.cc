#include "client/cli/collections.h"

#include <map>
#include <vector>

#include "client/cli/flag_values.h"
#include "core/runtime/status_macros.h"

namespace robustnn::cli {
namespace {

Value MissingGapOf(const v1::Collection& collection) {
  const v1::Distance& distance = collection.settings().distance();
  if (distance.has_missing_gap()) return distance.missing_gap();
  return ValueIf(collection.ratings().has_default_missing_gap() && !distance.skip_missing(),
                 collection.ratings().default_missing_gap());
}

Record Summary(const v1::Collection& collection) {
  const bool sparse = IsSparse(collection.settings());
  const v1::RatingSummary& ratings = collection.ratings();
  return {
      {"collection", collection.name()},
      {"points", collection.points()},
      {"dimension", sparse ? ratings.items() : collection.settings().dimension()},
      {"type", ElementTypeText(collection.settings().element_type())},
      {"ratings", ValueIf(sparse, ratings.count())},
      {"items", ValueIf(sparse, ratings.items())},
      {"embeddings", uint64_t{collection.embeddings()}},
      {"memory_bytes", collection.memory_bytes()},
      {"indexing", collection.indexing()},
      {"deleted_points", collection.deleted_points()},
      {"aliases", ToValue(collection.aliases())},
      {"damage", ValueIf(!collection.damage().empty(), collection.damage())},
  };
}

Record Details(const v1::Collection& collection) {
  const v1::CollectionSettings& settings = collection.settings();
  const v1::Distance& distance = settings.distance();
  const v1::Guarantee& guarantee = collection.guarantee();
  const bool guaranteed = collection.has_guarantee();
  const bool sparse = IsSparse(settings);
  Record record = Summary(collection);
  record.insert(
      record.end(),
      {
          {"indexing_progress", collection.indexing_progress()},
          {"indexing_error", ValueIf(!collection.indexing_error().empty(), collection.indexing_error())},
          {"indexed_points", collection.indexed_points()},
          {"segments", uint64_t{collection.segments()}},
          {"p", distance.p()},
          {"ignore", ValueIf(sparse ? distance.has_ignore() : !distance.has_costs(), uint64_t{collection.ignore()})},
          {"ignore_share", ValueIf(distance.has_ignore_share(), distance.ignore_share())},
          {"costs", ToValue(distance.costs())},
          {"budget", BudgetOf(distance)},
          {"weights", ToValue(distance.weights())},
          {"mask", ToValue(distance.mask())},
          {"missing_gap", MissingGapOf(collection)},
          {"min_overlap", MinOverlapOf(distance)},
          {"center", ValueIf(sparse, settings.center())},
          {"lowest_rating", ValueIf(collection.ratings().count() > 0, double{collection.ratings().lowest()})},
          {"highest_rating", ValueIf(collection.ratings().count() > 0, double{collection.ratings().highest()})},
          {"names", ToValue(settings.coordinate_names())},
          {"image_shape", ImageShapeOf(settings)},
          {"delta", settings.index().delta()},
          {"profile", ProfileText(settings.index().profile())},
          {"epsilon", ValueIf(settings.index().has_epsilon(), settings.index().epsilon())},
          {"guarantee_points", ValueIf(guaranteed, guarantee.points())},
          {"guarantee_distance_factor", ValueIf(guaranteed, guarantee.distance_factor())},
          {"guarantee_budgets", ValueIf(guaranteed, guarantee.budgets())},
          {"guarantee_embeddings", ValueIf(guaranteed, guarantee.embeddings())},
          {"guarantee_memory_bytes", ValueIf(guaranteed, guarantee.memory_bytes())},
      });
  return record;
}

}  // namespace

absl::Status Run(const DescribeCommand& command, const client::Client& client, const Output& output) {
  ASSIGN_OR_RETURN(const v1::Collection collection, client.DescribeCollection(command.collection));
  return PrintRecord(output, Details(collection));
}

absl::Status Run(const ListCommand& /*command*/, const client::Client& client, const Output& output) {
  ASSIGN_OR_RETURN(const std::vector<v1::Collection> collections, client.ListCollections());
  std::vector<Record> records;
  records.reserve(collections.size());
  for (const v1::Collection& collection : collections) records.push_back(Summary(collection));
  return PrintList(output, Summary({}), records);
}

absl::Status Run(const DropCommand& command, const client::Client& client, const Output& output) {
  RETURN_IF_ERROR(client.DropCollection(command.collection));
  return PrintRecord(output, {{"dropped", command.collection}});
}

absl::Status Run(const AliasCommand& command, const client::Client& client, const Output& output) {
  std::map<std::string, std::string> set;
  for (const std::string& alias : command.aliases) set[alias] = command.collection;
  RETURN_IF_ERROR(client.UpdateAliases(set));
  return PrintRecord(output, {{"collection", command.collection}, {"aliases", command.aliases}});
}

absl::Status Run(const UnaliasCommand& command, const client::Client& client, const Output& output) {
  RETURN_IF_ERROR(client.UpdateAliases({}, command.aliases));
  return PrintRecord(output, {{"removed", command.aliases}});
}

}  // namespace robustnn::cli
