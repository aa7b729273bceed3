// The real hub: the entity `m`, told of each change to the world in SQL.
#pragma once

#include "base/error.h"
#include "model/reference.h"

namespace er::test {

// Rows as text, so that a difference is easy to find and to show.
using Table = std::multiset<std::string>;
using Tables = std::map<std::string, Table>;
Value text_of(Id id);
std::string line_of(const Row& row);
std::string line_of(const ChangeSet& request, const State& state);  // as feed.line_of gives it

class Hub {
 public:
  Hub();

  // Runs a statement that changes something, and adds it to the script.
  void change(const std::string& sql);
  const std::string& script() const { return script_; }

  // CALL er.procedure('m', arguments). Returns the latest batch.
  Id call(const std::string& procedure, const std::string& arguments = "");

  // The SQLSTATE with which such a call fails, or nothing.
  Value refusal(const std::string& procedure, const std::string& arguments = "");
  Value refusal_of(const std::string& sql);

  void land(const std::string& source, const std::map<std::string, std::vector<Incoming>>& rows);
  void land(const std::string& source, const std::string& key, const Address& address);
  void land(const std::map<Pair, int>& pairs);
  void unland(const std::string& table, const Value& key);  // all rows, if there is no key

  void configure(const std::string& name, const Source& source);
  void configure(const std::string& name, const MatchRule& rule);
  void configure(const std::string& action, const Policy& policy);
  void configure(const std::string& source, Attribute attribute, const Trust& trust);
  void configure(const std::vector<SurvivorshipRule>& rules);

  std::vector<Row> rows(const std::string& sql) { return database_.run(sql); }
  std::string value(const std::string& sql) { return rows(sql).at(0).at(0).value(); }
  Table table(const std::string& sql);
  std::map<Key, Id> xref();
  Group erased();

 private:
  Database database_;
  std::string script_;
};

// As the `records` argument of a steward's call.
std::string array_of(const Group& records);

}  // namespace er::test
