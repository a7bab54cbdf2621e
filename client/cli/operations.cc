#include "client/cli/operations.h"

#include <vector>

#include "absl/time/time.h"
#include "core/runtime/status_macros.h"

namespace robustnn::cli {
namespace {

Record ToRecord(const v1::Snapshot& snapshot) {
  const absl::Time written = absl::FromUnixSeconds(snapshot.unix_seconds());
  return {
      {"snapshot", snapshot.name()},
      {"bytes", snapshot.bytes()},
      {"written", absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", written, absl::UTCTimeZone())},
  };
}

}  // namespace

absl::Status Run(const SnapshotCommand& command, const client::Client& client, const Output& output) {
  ASSIGN_OR_RETURN(const auto response, client.CreateSnapshot(command.collection, command.snapshot));
  Record record = ToRecord(response.snapshot());
  record.push_back({"points", response.points()});
  return PrintRecord(output, record);
}

absl::Status Run(const SnapshotsCommand& /*command*/, const client::Client& client, const Output& output) {
  ASSIGN_OR_RETURN(const std::vector<v1::Snapshot> snapshots, client.ListSnapshots());
  std::vector<Record> records;
  records.reserve(snapshots.size());
  for (const v1::Snapshot& snapshot : snapshots) records.push_back(ToRecord(snapshot));
  return PrintList(output, ToRecord({}), records);
}

absl::Status Run(const DropSnapshotCommand& command, const client::Client& client, const Output& output) {
  RETURN_IF_ERROR(client.DeleteSnapshot(command.snapshot));
  return PrintRecord(output, {{"dropped", command.snapshot}});
}

absl::Status Run(const RestoreCommand& command, const client::Client& client, const Output& output) {
  const auto restored = client.RestoreSnapshot(command.collection, command.snapshot, command.replace);
  if (absl::IsAlreadyExists(restored.status()) && !command.replace) {
    return absl::AlreadyExistsError(std::string(restored.status().message()) + "\nGive a new name, or --replace.");
  }
  RETURN_IF_ERROR(restored.status());
  return PrintRecord(
      output, {{"collection", restored->name()}, {"points", restored->points()}, {"indexing", restored->indexing()}});
}

absl::Status Run(const LimitsCommand& /*command*/, const client::Client& client, const Output& output) {
  ASSIGN_OR_RETURN(const v1::DescribeServerResponse server, client.DescribeServer());
  Record record = {
      {"version", server.version()},
      {"ready", server.ready()},
      {"durable", server.durable()},
      {"memory_budget_bytes", server.memory_budget_bytes()},
      {"memory_needed_bytes", server.memory_needed_bytes()},
  };
  for (int i = 0; i < v1::Limits::descriptor()->field_count(); ++i) {
    const google::protobuf::FieldDescriptor* limit = v1::Limits::descriptor()->field(i);
    record.push_back({limit->name(), v1::Limits::GetReflection()->GetUInt64(server.limits(), limit)});
  }
  return PrintRecord(output, record);
}

absl::Status Run(const HealthCommand& command, const client::Client& client, const Output& output) {
  RETURN_IF_ERROR(command.live ? client.CheckAlive() : client.CheckReady());
  return PrintRecord(output, {{command.live ? "alive" : "serving", true}});
}

}  // namespace robustnn::cli
