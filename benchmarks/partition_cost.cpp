// partition-cost RANKS RANK POINTS: what one rank of so many spends on the FMM's partitioning, as JSON.

#include <fmt/format.h>
#include <sys/resource.h>

#include <string>

#include "tests/support/played_rank.hpp"

namespace {

long peak_resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;
}

}  // namespace

int main(int count, char** words) {
  if (count != 4) {
    fmt::print(stderr, "usage: partition-cost RANKS RANK POINTS\n");
    return 2;
  }
  const long before = peak_resident_bytes();
  roofbeam::fmm::PlayedRank rank(std::stol(words[1]), std::stol(words[2]), std::stol(words[3]));
  const auto first = rank.play();
  const long bytes = peak_resident_bytes() - before;
  const auto median_seconds = [&](bool keeps_splitters) {
    std::array<double, 5> seconds{};
    for (double& each : seconds) {
      if (keeps_splitters) rank.partitioner().expect_similar_points();
      each = rank.play().seconds;
    }
    std::ranges::sort(seconds);
    return seconds[2];
  };
  const double afresh = median_seconds(false);
  const double kept = median_seconds(true);
  fmt::print(R"({{"seconds": {}, "seconds_in_a_loop": {}, "stages_kept": {}, "bytes": {}, "stages": {}, )"
             R"("boxes": {}, "partners": {}}})"
             "\n",
             afresh, kept, rank.partitioner().stages_kept(), bytes, first.stages, first.most_boxes,
             first.partners);
}
