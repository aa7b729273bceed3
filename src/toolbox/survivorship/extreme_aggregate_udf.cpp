// er.longest, er.shortest, er.latest and er.earliest: each keeps the value of the highest rank so far.

#include "survive/text_length.h"
#include "toolbox/survivorship/aggregate.h"

namespace er::toolbox {
namespace {

struct Contest {
  Contest(FunctionCallInfo fcinfo, int sign)
      : values(fcinfo, 1),
        ranks(PG_NARGS() > 2 ? AggregateInput(fcinfo, 2) : AggregateInput(ArgumentType{INT4OID, InvalidOid})),
        sign(sign) {}
  Contest(ArgumentType values, ArgumentType ranks, int sign) : values(values), ranks(ranks), sign(sign) {}

  AggregateInput values;
  AggregateInput ranks;
  int sign;  // -1 where the lowest rank wins
};

struct Leader {
  const Contest* contest;
  Datum value;
  pg::Value rank;  // empty ranks worst

  bool beats(const Leader& other) const {
    const int order = rank && other.rank ? contest->sign * pg::three_way(contest->ranks.compare(*rank, *other.rank), 0)
                                         : pg::three_way(rank.has_value(), other.rank.has_value());
    return order != 0 ? order > 0 : contest->values.precedes(value, other.value);
  }
};

// Returns the state in the first argument, which takes on the value of the challenger if that ranks higher.
Datum challenge(FunctionCallInfo fcinfo, const Leader& challenger) {
  challenger.contest->values.check_type();
  challenger.contest->ranks.check_type();
  auto* leader = state_of<Leader>(fcinfo, 0);
  if (leader != nullptr && !challenger.beats(*leader)) return PointerGetDatum(leader);
  MemoryContext memory = aggregate_memory(fcinfo);
  const Contest& contest = *challenger.contest;
  if (leader == nullptr) {
    leader = make_state<Leader>(memory, challenger);
  } else {
    contest.values.free(leader->value);
    if (leader->rank) contest.ranks.free(*leader->rank);
  }
  leader->value = contest.values.copy(challenger.value, memory);
  leader->rank = challenger.rank ? pg::Value(contest.ranks.copy(*challenger.rank, memory)) : std::nullopt;
  return PointerGetDatum(leader);
}

// Detoasted, or empty where it is missing.
pg::Value present(FunctionCallInfo fcinfo, int position, const AggregateInput& argument) {
  if (PG_ARGISNULL(position)) return std::nullopt;
  const Datum value = argument.detoasted(PG_GETARG_DATUM(position));
  return pg::is_missing(argument.column(), value) ? pg::Value() : value;
}

// The rank is the second argument, or else the trimmed length.
Datum add(FunctionCallInfo fcinfo, int sign) {
  const auto& contest = per_call_site<Contest>(fcinfo, fcinfo, sign);
  const pg::Value value = present(fcinfo, 1, contest.values);
  if (!value) return state_result(fcinfo, state_of<Leader>(fcinfo, 0));
  const pg::Value rank = PG_NARGS() > 2 ? present(fcinfo, 2, contest.ranks)
                                        : Int32GetDatum(survive::trimmed_length_of(pg::view_of(*value)));
  return challenge(fcinfo, {&contest, *value, rank});
}

}  // namespace

ER_FUNCTION(er_highest_add) { return add(fcinfo, 1); }
ER_FUNCTION(er_lowest_add) { return add(fcinfo, -1); }

ER_FUNCTION(er_extreme_combine) {
  const auto* other = state_of<Leader>(fcinfo, 1);
  return other == nullptr ? state_result(fcinfo, state_of<Leader>(fcinfo, 0)) : challenge(fcinfo, *other);
}

ER_FUNCTION(er_extreme_serialize) {
  const Leader& leader = *state_of<Leader>(fcinfo, 0);
  const Contest& contest = *leader.contest;
  std::string out = concat(bytes_of(contest.values.type()), bytes_of(contest.ranks.type()), bytes_of(contest.sign));
  contest.values.append(out, leader.value);
  contest.ranks.append(out, leader.rank);
  return pg::make_text(out);
}

ER_FUNCTION(er_extreme_deserialize) {
  ByteReader reader(pg::view_of(PG_GETARG_DATUM(0)));
  const auto values = reader.take<ArgumentType>();
  const auto ranks = reader.take<ArgumentType>();
  const auto& contest = per_call_site<Contest>(fcinfo, values, ranks, reader.take<int>());
  const Datum value = contest.values.take(reader).value_or(0);
  return PointerGetDatum(make_state<Leader>(CurrentMemoryContext, &contest, value, contest.ranks.take(reader)));
}

ER_FUNCTION(er_extreme_result) {
  const auto* leader = state_of<Leader>(fcinfo, 0);
  if (leader == nullptr) PG_RETURN_NULL();
  leader->contest->values.check_type();
  return leader->contest->values.copy(leader->value, CurrentMemoryContext);  // A window may yet replace the value.
}

}  // namespace er::toolbox
