#include "miniapps/ci/spectrum/recurrence.hpp"

#include <cmath>
#include <tuple>

namespace roofbeam::ci {
namespace {

/// The factor by which a trace may grow between purges, and the overlap that it should not pass.
constexpr double most_growth = 1e3;
constexpr double most_overlap = 1e-4;

}  // namespace

void LanczosRecurrence::advance(Index at, std::span<const double> kept_couplings,
                                std::optional<StoredVector> copy) {
  apply_(vectors_[at], vectors_[at + 1]);
  const bool restarts = steps_ == 0 && !kept_couplings.empty();
  if (restarts) vectors_.subtract(at - std::ssize(kept_couplings), kept_couplings, at + 1);
  diagonal_ = vectors_.dot(at, at + 1) / (norm_ * norm_);
  const double coupling_before = coupling_;
  const RecurrenceStep step{{1 / norm_, -diagonal_ / norm_, -coupling_before / norm_before_},
                            vectors_[at],
                            coupling_before == 0 ? nullptr : vectors_[at - 1],
                            copy};
  norm_before_ = norm_;
  coupling_ = norm_ = vectors_.advance(step, at + 1);
  ++steps_;
  scale_ = std::max({scale_, std::abs(diagonal_), coupling_});
  if (care_ == Care::full) {
    coupling_ = vectors_.orthonormalise({guarded_.vectors.begin, at + 1}, at + 1);
    norm_ = 1;
  } else if (restarts || (!guarded_.vectors.empty() && traces_have_grown(coupling_before))) {
    purge(at);
  }
}

LanczosRecurrence::Scalars LanczosRecurrence::scalars() const {
  return {coupling_, norm_, norm_before_, scale_, growth_[0][0], growth_[0][1], growth_[1][0], growth_[1][1]};
}

void LanczosRecurrence::resume(const Scalars& scalars) {
  std::tie(coupling_, norm_, norm_before_, scale_, growth_[0][0], growth_[0][1], growth_[1][0],
           growth_[1][1]) = std::tuple_cat(scalars);
}

bool LanczosRecurrence::traces_have_grown(double coupling_before) {
  bool have_grown = false;
  for (std::size_t end = 0; end < growth_.size(); ++end) {
    auto& [before, newest] = growth_[end];
    before = ((guarded_.extremes[end] - diagonal_) * newest - coupling_before * before) / coupling_;
    std::swap(before, newest);
    newest += std::copysign(1, newest);  // Each step adds a trace of its own.
    // An inexact state leaves a trace of its residual in every step.
    const bool is_small =
        std::abs(newest) < most_growth && std::abs(newest) * guarded_.residual <= most_overlap * scale_;
    have_grown |= !is_small;
  }
  return have_grown;
}

void LanczosRecurrence::purge(Index at) {
  const double left = vectors_.purge(guarded_.vectors, {at, at + 2}).back();
  is_spoilt_ |= !(norm_ <= std::hypot(left, 10 * (most_overlap * scale_ + guarded_.residual)));
  coupling_ = norm_ = left;
  growth_ = {{{0, 1}, {0, 1}}};
  ++purges_;
}

}  // namespace roofbeam::ci
