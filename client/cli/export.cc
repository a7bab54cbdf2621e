#include "client/cli/export.h"

#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "client/cli/progress.h"
#include "client/cpp/point_json.h"
#include "client/cpp/settings_json.h"
#include "core/runtime/status_macros.h"
#include "core/runtime/sync_path.h"
#include "fmt/core.h"

namespace robustnn::cli {
namespace {

namespace fs = std::filesystem;

absl::Status CannotWrite(const ExportCommand& command, absl::StatusCode code, int error = errno) {
  return {code, fmt::format("cannot write {}: {}", command.file, std::generic_category().message(error))};
}

// Returns how many points it wrote.
absl::StatusOr<uint64_t> WritePoints(const ExportCommand& command, const client::Client& client, std::ostream& stream) {
  ASSIGN_OR_RETURN(const v1::Collection state, client.DescribeCollection(command.collection));
  v1::ScrollRequest request;
  // An alias might be pointed elsewhere between two pages.
  request.set_collection(state.name());
  if (command.filter) *request.mutable_filter() = *command.filter;
  request.set_limit(limits::kBatchPoints);
  ASSIGN_OR_RETURN(const uint64_t expected, client.Count(state.name(), command.filter));
  if (!command.no_settings) {
    ASSIGN_OR_RETURN(const std::string settings, client::SettingsJson(state.settings()));
    stream << settings << '\n';
  }
  Progress progress("Exporting");
  uint64_t written = 0;
  do {
    ASSIGN_OR_RETURN(const v1::ScrollResponse page, client.Scroll(request));
    progress.Erase();
    for (const v1::Point& point : page.points()) stream << client::PointJson(point) << '\n';
    RETURN_IF_ERROR(Flush(stream));
    written += page.points_size();
    if (written < expected) progress.Update(written, expected);
    request.set_after(page.next());
  } while (!request.after().empty());
  return written;
}

absl::StatusOr<uint64_t> WriteAt(const fs::path& path, const ExportCommand& command, const client::Client& client) {
  std::ofstream stream(path, std::ios::binary);
  if (!stream) return CannotWrite(command, absl::StatusCode::kInvalidArgument);
  return WritePoints(command, client, stream);
}

// A file takes its name only once it is whole, so that a part is never mistaken for the export.
absl::StatusOr<uint64_t> WriteFile(const ExportCommand& command, const client::Client& client) {
  std::error_code absent;
  const fs::file_status existing = fs::status(command.file, absent);
  const bool exists = fs::exists(existing);
  if (exists && !fs::is_regular_file(existing)) return WriteAt(command.file, command, client);
  if (exists && !command.replace) {
    return absl::AlreadyExistsError(fmt::format("{} exists; give another name, or --replace", command.file));
  }
  const fs::path target = exists ? fs::canonical(command.file) : fs::path(command.file);
  const fs::path partial = fmt::format("{}.{}.partial", target.string(), getpid());
  const absl::Cleanup discard = [&] { unlink(partial.c_str()); };
  ASSIGN_OR_RETURN(const uint64_t written, WriteAt(partial, command, client));
  if (exists) fs::permissions(partial, existing.permissions());
  if (const int error = SyncPath(partial)) return CannotWrite(command, absl::StatusCode::kDataLoss, error);
  if (rename(partial.c_str(), target.c_str()) == 0) return written;
  return CannotWrite(command, absl::StatusCode::kDataLoss);
}

}  // namespace

absl::Status Run(const ExportCommand& command, const client::Client& client, const Output& output) {
  // A summary there would pass for a point.
  if (command.file == "-" || command.file == "/dev/stdout") {
    if (output.format == Format::kCsv)
      return absl::InvalidArgumentError("export writes JSON Lines; for CSV, use scroll");
    return WritePoints(command, client, *output.stream).status();
  }
  ASSIGN_OR_RETURN(const uint64_t written, WriteFile(command, client));
  return PrintRecord(output, {{"exported", written}, {"file", command.file}, {"format", std::string("JSON Lines")}});
}

}  // namespace robustnn::cli
