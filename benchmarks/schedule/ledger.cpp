#include "benchmarks/schedule/ledger.hpp"

#include <nlohmann/json.hpp>

namespace roofbeam::schedule {

void Ledger::enter(std::string_view name) {
  if (path_.empty()) {
    calls_.emplace_back();
  } else {
    path_ += '/';
  }
  path_ += name;
}

void Ledger::leave() {
  const std::size_t cut = path_.rfind('/');
  path_.resize(cut == std::string::npos ? 0 : cut);
}

void Ledger::add(const Cost& cost) {
  Cost& sum = (path_.empty() ? calls_.front() : calls_.back())[path_];
  sum.work += cost.work;
  sum.span += cost.span;
  sum.wakes += cost.wakes;
}

std::string Ledger::as_json() const {
  nlohmann::json calls = nlohmann::json::array();
  for (const auto& call : calls_) {
    nlohmann::json& regions = calls.emplace_back();
    for (const auto& [path, cost] : call)
      regions[path] = {{"work", cost.work}, {"span", cost.span}, {"wakes", cost.wakes}};
  }
  return calls.dump();
}

}  // namespace roofbeam::schedule
