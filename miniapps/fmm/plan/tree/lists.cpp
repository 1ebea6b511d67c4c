#include "miniapps/fmm/plan/tree/lists.hpp"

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

void SourceLists::append(const SourceLists& more) {
  targets_.insert(targets_.end(), more.targets_.begin(), more.targets_.end());
  for (const Index end : more.ends_) ends_.push_back(std::ssize(sources_) + end);
  sources_.insert(sources_.end(), more.sources_.begin(), more.sources_.end());
}

}  // namespace roofbeam::fmm
