#ifndef ROBUSTNN_CORE_STORAGE_POSTGRES_CONNECTION_H_
#define ROBUSTNN_CORE_STORAGE_POSTGRES_CONNECTION_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/runtime/cancellation.h"
#include "core/storage/change_encoding.h"

struct pg_conn;
struct pg_result;

namespace robustnn {

// INVALID_ARGUMENT, with no part of the URL, unless libpq reads it as it was meant.
absl::Status CheckPostgresUrl(const std::string& url);

// Parameters and results are binary. `bytea` and `text` are their own bytes, and every number is a `bigint`.
inline std::string Bigint(uint64_t number) { return BigEndian(number); }

// A parameter of the type `bigint[]` or `bytea[]`.
class PostgresArray {
 public:
  // PostgreSQL's numbers for the types.
  enum class Of : uint32_t { kBytea = 17, kBigint = 20 };

  explicit PostgresArray(Of type);
  void Add(std::string_view element);

  uint32_t size() const { return size_; }
  std::string_view bytes() const { return bytes_; }

 private:
  uint32_t size_ = 0;
  std::string bytes_;
};

class PostgresRow {
 public:
  explicit PostgresRow(const pg_result* result) : result_(result) {}

  // NULL reads as empty, or as 0.
  std::string_view Bytes(int column) const;
  uint64_t Number(int column) const { return FromBigEndian<uint64_t>(Bytes(column)); }

 private:
  const pg_result* result_;
};

// A session with PostgreSQL in which no call waits for ever. Any failure closes it, and so rolls back
// its transaction. Failures are UNAVAILABLE, but for a full disk and a lack of rights. For one thread at a time.
class PostgresConnection {
 public:
  using Parameters = std::initializer_list<std::string_view>;
  using Visitor = absl::FunctionRef<absl::Status(const PostgresRow&)>;

  // How long the server may stay silent: where it has next to nothing to do, where its own limits on locks
  // and statements should strike first, and where those are lifted.
  static constexpr std::chrono::seconds kPrompt{5};
  static constexpr std::chrono::seconds kWorking{20};
  static constexpr std::chrono::seconds kLengthy{600};

  explicit PostgresConnection(std::string url, Cancellation cancellation = {})
      : url_(std::move(url)), cancellation_(std::move(cancellation)) {}

  // Starts a new session, with a patience of kPrompt.
  absl::Status Open();
  void Close();
  bool is_open() const { return connection_ != nullptr; }
  void set_patience(std::chrono::seconds patience) { patience_ = patience; }

  // Runs statements that have no parameters.
  absl::Status Script(const char* sql);
  // Hands over the rows as they arrive, so a result may be of any size. `visit` must not use the connection.
  absl::Status Query(const char* sql, Parameters parameters, Visitor visit);
  absl::Status Run(const char* sql, Parameters parameters) { return Number(sql, parameters).status(); }
  // The first column of the last row, or 0 if there is none.
  absl::StatusOr<uint64_t> Number(const char* sql, Parameters parameters);

  // Returns at a notification, after `limit`, once cancelled, or once the eventfd `wake` is written, which it
  // resets. It just waits if the connection is closed.
  void AwaitNotification(std::chrono::milliseconds limit, int wake = -1);

 private:
  using Clock = std::chrono::steady_clock;
  struct Finisher {
    void operator()(pg_conn* connection) const;
  };

  // Returns the statement's name.
  absl::StatusOr<std::string> Prepare(const char* sql);
  // Calls `send`, which returns as libpq's functions do, and takes all the results.
  absl::Status Exchange(absl::FunctionRef<int()> send, Visitor visit);
  absl::Status Flush();
  absl::Status AwaitResult();
  // Waits a moment for the socket, and reads what has come.
  absl::Status Pump(int events, Clock::time_point& last_heard);
  bool Poll(int events, int wake = -1) const;
  bool TakeNotifications();
  absl::Status Failure(const pg_result* result = nullptr) const;

  const std::string url_;
  const Cancellation cancellation_;
  std::chrono::seconds patience_ = kPrompt;
  std::unique_ptr<pg_conn, Finisher> connection_;
  // From SQL to its name in this session.
  std::map<std::string, std::string, std::less<>> prepared_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_STORAGE_POSTGRES_CONNECTION_H_
