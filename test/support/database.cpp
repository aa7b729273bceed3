#include "support/database.h"

#include <cstdlib>

namespace er::test {

Database::Database() : connection_(PQconnectdb(""), PQfinish) {
  if (PQstatus(connection_.get()) != CONNECTION_OK) throw std::runtime_error(PQerrorMessage(connection_.get()));
  run("SET client_min_messages = error");
}

std::vector<Row> Database::run(const std::string& sql) {
  const std::unique_ptr<PGresult, decltype(&PQclear)> result(PQexec(connection_.get(), sql.c_str()), PQclear);
  const ExecStatusType status = PQresultStatus(result.get());
  if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK) {
    const char* sqlstate = PQresultErrorField(result.get(), PG_DIAG_SQLSTATE);
    throw SqlError(PQerrorMessage(connection_.get()) + ("STATEMENT:  " + sql), sqlstate != nullptr ? sqlstate : "");
  }
  std::vector<Row> rows(PQntuples(result.get()), Row(PQnfields(result.get())));
  for (int row = 0; row < PQntuples(result.get()); ++row) {
    for (int column = 0; column < PQnfields(result.get()); ++column) {
      if (PQgetisnull(result.get(), row, column) == 0) rows[row][column] = PQgetvalue(result.get(), row, column);
    }
  }
  return rows;
}

double Database::number(const std::string& sql) { return std::stod(run(sql).at(0).at(0).value()); }

std::string literal(const Value& value) {
  if (!value) return "NULL";
  std::string quoted = "'";
  for (const char c : *value) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + "'";
}

std::string setting(const char* name, const std::string& otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

}  // namespace er::test
