#include "miniapps/fft/plan/schedule.hpp"

#include "miniapps/fft/plan/tiles.hpp"

namespace roofbeam::fft {

std::vector<LinesTask> tasks_along_x(const std::vector<PartSlot>& x_lines, int team) {
  // Nothing prefetches a task's first panel, so a share of few is not worth cutting, nor one that takes only
  // microseconds.
  constexpr Index panel = cpu_format.panel_width;
  constexpr Index least_panels = 4;
  constexpr Index least_values = 1 << 17;
  Index left = 0;
  for (const PartSlot& slot : x_lines) left += slot.y.size() * slot.z.size();
  const Index even_share = round_up(ceil_div(left, team), widest_tile);
  const bool is_cut =
      team > 1 && even_share >= least_panels * panel && even_share * x_lines.front().planes >= least_values;
  std::vector<LinesTask> tasks;
  Index length = even_share;
  for (Index part = 0; part < std::ssize(x_lines); ++part) {
    const Index lines = x_lines[part].y.size() * x_lines[part].z.size();
    for (Index first = 0; first < lines; first += length) {
      if (is_cut && std::ssize(tasks) % team == 0)
        length = std::max(panel, left * 5 / 8 / team / panel * panel);
      tasks.push_back({part, {first, std::min(first + length, lines)}});
      left -= tasks.back().lines.size();
    }
  }
  return tasks;
}

}  // namespace roofbeam::fft
