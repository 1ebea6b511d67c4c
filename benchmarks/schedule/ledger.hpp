#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace roofbeam::schedule {

struct Cost {
  double work = 0;  ///< The seconds of all threads together.
  double span = 0;  ///< The seconds that pass if each has a core.
  long wakes = 0;   ///< How often a thread was started or woken.
};

/// The cost of each region apart from those inside it, for each call of an outermost one.
class Ledger {
 public:
  void enter(std::string_view name);
  void leave();
  void add(const Cost& cost);
  std::string as_json() const;

 private:
  std::string path_;
  /// The first has what lies outside all regions.
  std::vector<std::map<std::string, Cost>> calls_{1};
};

}  // namespace roofbeam::schedule
