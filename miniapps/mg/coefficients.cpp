#include "miniapps/mg/coefficients.hpp"

namespace roofbeam::mg {

void spread_coefficients(std::span<const std::unique_ptr<GridLevel>> levels) {
  GridLevel& finest = *levels.front();
  finest.fill_ghosts(finest.u);
  for (const auto& level : levels) level->conductances().diagonal.clear();
  // One side of one axis at a time goes down through the levels' f.
  for (int axis = 0; axis < 3; ++axis) {
    for (const Index side : {-1, 1}) {
      std::array<Weighting, 3> sampling{};
      sampling[axis] = side < 0 ? Weighting::low_face : Weighting::high_face;
      finest.run("cells", {step::FaceMeans{finest.u, finest.f, axis, side}});
      for (const auto& level : levels) {
        level->run("cells", {step::AddFaces{level->f, axis, side}});
        if (level != levels.back()) level->restrict_field(level->f, sampling);
      }
    }
  }
  for (const auto& level : levels) {
    level->fill_ghosts(level->conductances().diagonal);
    for (const GridField& faces : level->conductances().low_faces) level->fill_ghosts(faces);
  }
}

}  // namespace roofbeam::mg
