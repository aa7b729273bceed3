// A connection to the server that the environment names, for the model test and the benchmark.
#pragma once

#include <libpq-fe.h>

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace er::test {

using Value = std::optional<std::string>;
using Row = std::vector<Value>;

struct SqlError : std::runtime_error {
  SqlError(const std::string& message, std::string sqlstate)
      : std::runtime_error(message), sqlstate(std::move(sqlstate)) {}

  std::string sqlstate;
};

class Database {
 public:
  Database();

  // The rows of the last statement. Throws SqlError.
  std::vector<Row> run(const std::string& sql);

  // The first column of the one row that `sql` must give.
  double number(const std::string& sql);

  int backend_pid() const { return PQbackendPID(connection_.get()); }

 private:
  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_;
};

// As a SQL literal.
std::string literal(const Value& value);

// An environment variable, or `otherwise` if it is unset or empty.
std::string setting(const char* name, const std::string& otherwise);

}  // namespace er::test
