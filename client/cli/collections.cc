#include "client/cli/collections.h"

#include <vector>

#include "client/cli/flag_values.h"
#include "core/runtime/status_macros.h"

namespace robustnn::cli {
namespace {

Record Summary(const v1::Collection& collection) {
  return {
      {"collection", collection.name()},
      {"points", collection.points()},
      {"dimension", uint64_t{collection.settings().dimension()}},
      {"type", ElementTypeText(collection.settings().element_type())},
      {"embeddings", uint64_t{collection.embeddings()}},
      {"memory_bytes", collection.memory_bytes()},
      {"indexing", collection.indexing()},
  };
}

Record Details(const v1::Collection& collection) {
  const v1::Distance& distance = collection.settings().distance();
  Record record = Summary(collection);
  record.insert(record.end(),
                {
                    {"indexing_progress", collection.indexing_progress()},
                    {"indexing_error", ValueIf(!collection.indexing_error().empty(), collection.indexing_error())},
                    {"indexed_points", collection.indexed_points()},
                    {"segments", uint64_t{collection.segments()}},
                    {"p", distance.p()},
                    {"ignore", ValueIf(distance.has_ignore(), uint64_t{distance.ignore()})},
                    {"ignore_share", ValueIf(distance.has_ignore_share(), distance.ignore_share())},
                    {"delta", collection.settings().index().delta()},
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

}  // namespace robustnn::cli
