#pragma once

#include <string>

#include "quality/rules.h"
#include "stage/feed.h"
#include "store/bookkeeping.h"

namespace er::stage {

// A stamp of the configuration under which a feed's records are stored. One part stands for what decides their values,
// and one for what decides which of them are let in. A batch that does not validate leaves the second part out of date.
class FeedStamp {
 public:
  FeedStamp(const store::View& view, const Feed& feed, const quality::Rules& rules);

  // A feed's subject in er_applied. Dataset names hold no slash.
  static constexpr std::string_view subject_prefix = "stage/";
  static std::string subject_of(const Feed& feed);

  std::string text() const { return concat(values_, " ", checks_); }
  bool has_checks() const { return !checks_.empty(); }

  // Whether the stored records must go through the rules again.
  bool outdates(const store::Applied& applied, bool validates) const;

  void save(store::Applied& applied, store::Output& output) const { applied.set(output, subject_, text()); }
  void save_unvalidated(store::Applied& applied, store::Output& output, bool changed_data) const;

 private:
  std::string subject_;
  std::string values_;
  std::string checks_;
};

}  // namespace er::stage
