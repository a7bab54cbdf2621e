#include <fcntl.h>
#include <unistd.h>

#include <exception>
#include <iostream>
#include <string>
#include <variant>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "client/cli/command_line.h"
#include "client/cli/degradation.h"
#include "client/cli/progress.h"
#include "core/runtime/status_macros.h"

namespace robustnn::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kBadInput = 2;

// The number of a closed stream would go to the next file or socket opened, and our output with it.
// Writing to a read-only /dev/null fails as writing to a closed stream does.
void ReserveClosedStreams() {
  int descriptor = open("/dev/null", O_RDONLY);
  while (descriptor >= 0 && descriptor <= STDERR_FILENO) descriptor = open("/dev/null", O_RDONLY);
  if (descriptor >= 0) close(descriptor);
}

// Settles what the flags leave open until the server can be asked.
template <typename Verb>
absl::Status Complete(Verb& command, const client::Client& client) {
  if constexpr (requires { command.settings; }) {
    // --names takes the place of the file's header, so its columns go by their order.
    if (command.settings.coordinate_names().empty()) {
      command.reading.known_coordinates = [&] { return CoordinatesOf(client, command.collection); };
    }
    return absl::OkStatus();
  } else if constexpr (requires { command.options; }) {
    if constexpr (requires { command.queries; }) {
      command.queries.reading.known_coordinates = [&] { return CoordinatesOf(client, command.collection); };
    }
    return FollowHeaders(command.headers, client, command.collection, {}, *command.options.mutable_distance());
  } else {
    return absl::OkStatus();
  }
}

absl::Status Execute(int argc, const char* const* argv) {
  ASSIGN_OR_RETURN(Invocation invocation, ParseCommandLine(argc, argv));
  if (!invocation.help.empty()) return Flush(std::cout << invocation.help);
  Degradation degradation;
  invocation.connection.consistency.on_degraded = [&](const v1::ReadState& state) { degradation.Add(state); };
  const client::Client client(invocation.connection);
  const Output output = {.stream = &std::cout, .format = invocation.format};
  RETURN_IF_ERROR(std::visit([&](auto& command) { return Complete(command, client); }, invocation.command));
  absl::Status status =
      std::visit([&](const auto& command) { return Run(command, client, output); }, invocation.command);
  degradation.Report();
  return status;
}

int Report(const absl::Status& status) {
  if (status.ok()) return 0;
  Note("robustnn: " + std::string(status.message()));
  if (absl::IsUnauthenticated(status)) Note("Give the key in $ROBUSTNN_API_KEY, or with --api-key-file FILE.");
  const bool bad_input = absl::IsInvalidArgument(status) || absl::IsNotFound(status) || absl::IsAlreadyExists(status);
  return bad_input ? kBadInput : kFailure;
}

}  // namespace
}  // namespace robustnn::cli

int main(int argc, char** argv) {
  // Debian's Abseil leaves this on, which slows every lock inside gRPC.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  robustnn::cli::ReserveClosedStreams();
  try {
    return robustnn::cli::Report(robustnn::cli::Execute(argc, argv));
  } catch (const std::exception& error) {
    return robustnn::cli::Report(absl::InternalError(error.what()));
  }
}
