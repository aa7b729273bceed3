#pragma once

#include "run/verify/damage.h"
#include "store/output.h"

namespace er::run {

// An output that stores nothing, and reports each row that a writer would change.
class Differences final : public store::Output {
 public:
  explicit Differences(DamageVisitor report) : report_(report) {}

  std::unique_ptr<store::EditSink> open(store::TableView& table) override;
  std::unique_ptr<pg::TableWriter> open_cache(const pg::Table& cache) override;

  // Numbers that no row has.
  int64_t draw_numbers(const store::TableView& /*table*/, int64_t /*count*/) override { return int64_t{1} << 59; }
  int16_t number_origin(const std::string& /*dataset*/, const std::string& /*attribute*/,
                        const std::string& /*rule*/) override {
    return 0;
  }

  void explain(GlobalId /*id*/, std::string_view /*action*/) override {}

 private:
  DamageVisitor report_;
};

}  // namespace er::run
