#pragma once

#include <exception>

namespace roofbeam {

/// What `step` throws, if anything, where no exception may pass: out of a thread, or past waiting ranks.
template <class Step>
std::exception_ptr thrown_by(const Step& step) try {
  step();
  return nullptr;
} catch (...) {
  return std::current_exception();
}

}  // namespace roofbeam
