#include "miniapps/fmm/plan/tree/lists.hpp"

#include <algorithm>

namespace roofbeam::fmm {

void SourceLists::clear() {
  targets_.clear();
  ends_.clear();
  sources_.clear();
}

void SourceLists::close(int target) {
  if (std::ssize(sources_) == (ends_.empty() ? 0 : ends_.back())) return;
  targets_.push_back(target);
  ends_.push_back(std::ssize(sources_));
}

void SourceLists::resize(Index targets, Index sources) {
  targets_.resize(targets);
  ends_.resize(targets);
  sources_.resize(sources);
}

void SourceLists::place(const SourceLists& part, Index first_target, Index first_source) {
  std::ranges::copy(part.targets_, targets_.begin() + first_target);
  std::ranges::transform(part.ends_, ends_.begin() + first_target,
                         [=](Index end) { return first_source + end; });
  std::ranges::copy(part.sources_, sources_.begin() + first_source);
}

}  // namespace roofbeam::fmm
