#include "survive/survivor.h"

#include "pg/memory.h"
#include "pg/settings.h"
#include "survive/narrowing.h"
#include "survive/text_length.h"

namespace er::survive {
namespace {

using syntax::Technique;

constexpr std::string_view default_rule = "*: most_frequent_nonblank";
constexpr size_t most_steps = 20'000;

// One rule for one of its targets.
struct Plan {
  struct GuardedStep {
    std::shared_ptr<Narrowing> step;  // a rule's targets share its conditions
    size_t least_candidates;          // the step is skipped if there are fewer
  };

  int32_t rule;
  std::vector<Subject> columns{};
  bool starts_with_all;
  bool is_last_resort;
  std::vector<GuardedStep> steps{};
};

class Planner {
 public:
  explicit Planner(RuleContext& context) : context_(context) {}

  // Returns the plans in the order in which they are tried. Adds the default rule to `rules` if it is needed.
  std::vector<Plan> plan(std::vector<syntax::ParsedRule>& rules) {
    if (!find_unnamed(rules) && !unnamed_.empty()) rules.push_back(std::move(parse_rules(default_rule).front()));
    for (size_t i = 0; i < rules.size(); ++i) add_rule(rules[i], static_cast<int32_t>(i));
    std::ranges::reverse(plans_);
    std::stable_partition(plans_.begin(), plans_.end(), [](const Plan& plan) { return !plan.is_last_resort; });
    return std::move(plans_);
  }

 private:
  // Lists the targets that no rule names, and returns whether a rule has * for them.
  bool find_unnamed(const std::vector<syntax::ParsedRule>& rules) {
    bool has_star = false;
    std::vector<bool> named(context_.targets.size());
    for (const syntax::ParsedRule& rule : rules) {
      for (const syntax::RuleTarget& target : rule.targets) {
        has_star = has_star || target.columns.empty();
        for (const size_t column : named_columns(target)) named[column] = true;
      }
    }
    for (size_t i = 0; i < named.size(); ++i) {
      if (!named[i] && context_.is_target(i) && !context_.columns[i].is_dropped) unnamed_.push_back(i);
    }
    return has_star;
  }

  std::vector<size_t> named_columns(const syntax::RuleTarget& target) const {
    std::vector<size_t> columns;
    for (const syntax::ColumnName& name : target.columns) {
      check_interrupts();
      const size_t column = context_.find(name);
      if (!context_.is_target(column)) {
        throw RuleError(name.at, sqlstate::invalid_parameter_value,
                        concat("no rule can choose ", quoted_name(name.text)),
                        "It identifies a group or a record. A rule may only read it.");
      }
      if (std::ranges::count(columns, column) == 0) columns.push_back(column);
    }
    return columns;
  }

  void add_rule(const syntax::ParsedRule& rule, int32_t number) {
    std::vector<std::shared_ptr<Narrowing>> conditions;
    for (const syntax::RuleStep& step : rule.steps) {
      const bool is_condition = step.technique == Technique::condition;
      conditions.push_back(is_condition ? compile_condition(step.arguments[0], context_) : nullptr);
      if (step.column) context_.find(*step.column);  // fails on an unknown column, even if * stands for none
    }
    const Technique first = rule.steps.front().technique;
    const auto add = [&](const std::vector<size_t>& columns, bool parenthesised) {
      Plan plan{.rule = number,
                .starts_with_all =
                    rule.including_missing || first == Technique::most_frequent || first == Technique::at_least_one,
                .is_last_resort = first == Technique::at_least_one};
      for (size_t i = 0; i < rule.steps.size(); ++i) {
        count(rule.steps[i]);
        const std::shared_ptr<Narrowing> step =
            conditions[i] ? conditions[i] : compile_technique(rule.steps[i], columns, parenthesised, context_);
        if (step) plan.steps.push_back({step, step->only_ranks() ? 2U : 1U});
      }
      for (const size_t column : columns) plan.columns.emplace_back(context_.columns, column);
      plans_.push_back(std::move(plan));
    };
    for (const syntax::RuleTarget& target : rule.targets) {
      const std::vector<size_t> columns = target.columns.empty() ? unnamed_ : named_columns(target);
      if (!target.parenthesised) {
        for (const size_t column : columns) add({column}, false);
      } else if (!columns.empty()) {
        add(columns, true);
      }
    }
  }

  void count(const syntax::RuleStep& step) {
    check_interrupts();
    steps_ += std::max<size_t>(1, step.arguments.size());
    if (steps_ <= most_steps) return;
    throw RuleError(step.at, sqlstate::program_limit_exceeded, concat("the rules have over ", most_steps, " steps"),
                    "A step counts once for each target, and prefer once for each value. Put columns in parentheses.");
  }

  RuleContext& context_;
  std::vector<size_t> unnamed_;
  std::vector<Plan> plans_;
  size_t steps_ = 0;
};

Error with_position(const RuleError& error, std::string_view rules) {
  const std::string_view before = rules.substr(0, error.at);
  const size_t line_start = before.rfind('\n') + 1;
  return {error.sqlstate,
          concat("bad rule at position ", length_of(before) + 1, " (line ", std::ranges::count(before, '\n') + 1,
                 ", column ", length_of(before.substr(line_start)) + 1, "): ", error.message),
          error.hint};
}

// A memory context outside the caller's, so a Survivor may be destroyed before or after that memory is.
struct OwnMemory : boost::noncopyable {
  OwnMemory() = default;
  ~OwnMemory() { MemoryContextDelete(context); }

  MemoryContext context =
      pg::call([] { return AllocSetContextCreate(TopMemoryContext, "er rules", ALLOCSET_SMALL_SIZES); });
};

}  // namespace

struct Survivor::Compiled {
  OwnMemory memory;
  pg::Columns columns;
  std::vector<Plan> plans;
  std::vector<std::string> rule_texts;
  std::vector<ValueChoice> choices;
  std::vector<uint32_t> candidates;
  pg::Row assembled;

  int32_t winner(const Plan& plan, Group& group) {
    uint32_t* const running = candidates.data();
    const Subject first = plan.columns.front();
    const std::span others = std::span(plan.columns).subspan(1);
    const bool takes_all = plan.starts_with_all;
    size_t count = 0;
    group.for_each([&](uint32_t record, pg::RowView row) {
      bool starts = takes_all || first.is_in(row);
      for (size_t i = 0; i < others.size() && !starts; ++i) starts = others[i].is_in(row);
      running[count] = record;
      count += static_cast<size_t>(starts);
    });
    for (const auto& [step, least_candidates] : plan.steps) {
      if (count >= least_candidates) count = step->narrow(group, {running, count});
    }
    return count == 0 ? ValueChoice::none : static_cast<int32_t>(running[count - 1]);
  }

  void apply(const Plan& plan, Group& group) {
    const auto is_open = [&](const Subject& column) { return choices[column.position()].record == ValueChoice::none; };
    if (!is_open(plan.columns.front()) && std::ranges::none_of(plan.columns, is_open)) return;
    const int32_t record = winner(plan, group);
    const ValueChoice choice{record, record == ValueChoice::none ? ValueChoice::none : plan.rule};
    for (const Subject& column : plan.columns) {
      if (is_open(column)) choices[column.position()] = choice;
    }
  }
};

Survivor::Survivor(std::string_view rules, const pg::Columns& columns, const std::vector<bool>& is_target,
                   const KeepTrusted& keep_trusted)
    : compiled_(std::make_unique<Compiled>()) {
  compiled_->columns = columns;
  compiled_->choices.resize(is_target.size());
  compiled_->assembled = pg::Row(is_target.size());
  try {
    std::vector<syntax::ParsedRule> parsed = parse_rules(rules);
    pg::LocalSettings settings;
    settings.pin_formats();
    const pg::AllocateIn own(compiled_->memory.context);
    RuleContext context{.columns = compiled_->columns, .targets = is_target, .keep_trusted = keep_trusted};
    compiled_->plans = Planner(context).plan(parsed);
    for (syntax::ParsedRule& rule : parsed) compiled_->rule_texts.push_back(std::move(rule.text));
  } catch (const RuleError& error) {
    throw with_position(error, rules);
  }
}

Survivor::~Survivor() = default;

std::span<const ValueChoice> Survivor::choose(Group& group) {
  Compiled& compiled = *compiled_;
  if (compiled.candidates.size() < group.size()) compiled.candidates.resize(group.size());
  std::ranges::fill(compiled.choices, ValueChoice());
  const pg::FixedFormats formats;
  for (const Plan& plan : compiled.plans) {
    check_interrupts();
    try {
      compiled.apply(plan, group);
    } catch (pg::ServerError& error) {
      if (error.data().sqlerrcode != ERRCODE_QUERY_CANCELED) {
        error.explain(concat("in the rule ", compiled.rule_texts[plan.rule]),
                      "Keep such values out with a condition in front, joined by AND or THEN.");
      }
      throw;
    }
  }
  return compiled.choices;
}

pg::Row& Survivor::assemble(Group& group) {
  pg::Row& row = compiled_->assembled;
  const std::span<const ValueChoice> choices = choose(group);
  for (size_t i = 0; i < choices.size(); ++i) {
    const pg::RowView record = group[std::max(choices[i].record, 0)];
    row.values()[i] = record.values[i];
    row.nulls()[i] = record.nulls[i] | (choices[i].record == ValueChoice::none);
  }
  return row;
}

const std::string& Survivor::rule_text(size_t rule) const { return compiled_->rule_texts.at(rule); }

}  // namespace er::survive
