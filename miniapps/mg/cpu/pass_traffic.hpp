#pragma once

#include <algorithm>
#include <initializer_list>

#include "miniapps/mg/cpu/stencil.hpp"

namespace roofbeam::mg::cpu {

/// Finds the memory traffic of each step of a pass, for one cell, from the fields that it touches. A field
/// that the pass has in cache costs nothing.
class PassTraffic {
 public:
  /// Where a pass has sweeps, they account for u, f and the conductances.
  PassTraffic(const Stencil& stencil, std::span<const Step> steps) : stencil_(stencil) {
    for (const Step& each : steps) {
      if (const auto* const relax = std::get_if<step::Relax>(&each)) {
        ++half_sweeps_;
        cached_ = {&relax->u, &relax->f};
      }
    }
  }

  int half_sweeps() const { return half_sweeps_; }
  void keep_in_cache(const GridField& field) { cached_ = {&field, cached_[0]}; }
  void overwrite_u() { reads_u_ = false; }

  /// A field that is read and written is listed twice.
  Index of(std::initializer_list<const GridField*> fields) const {
    Index bytes = 0;
    for (const GridField* field : fields) {
      if (field != cached_[0] && field != cached_[1]) bytes += field->value_bytes;
    }
    return bytes;
  }
  Index of_faces() const { return half_sweeps_ > 0 ? 0 : face_words() * double_bytes; }
  Index of_operator() const { return half_sweeps_ > 0 ? 0 : operator_words() * double_bytes; }

  /// For a cell that it relaxes. Only the first of each colour meets new data. If there is none of the other
  /// colour, it also has to fetch the neighbours.
  Index of_half_sweep(int number) const {
    if (number >= 2) return 0;
    const Index read = 1 + (reads_u_ ? 1 : 0) + (half_sweeps_ == 1 ? 1 : 0) + operator_words();
    return (read + 1) * stencil_.value_bytes;
  }

 private:
  Index face_words() const { return stencil_.variable ? std::ssize(stencil_.low_faces) : 0; }
  Index operator_words() const { return stencil_.variable ? face_words() + 1 : 0; }

  const Stencil& stencil_;
  std::array<const GridField*, 2> cached_{};
  int half_sweeps_ = 0;
  bool reads_u_ = true;
};

}  // namespace roofbeam::mg::cpu
