// The least that a combination step could take: one pass that reads and writes an array, on all threads.

#include <fmt/format.h>
#include <omp.h>

#include <vector>

#include "common/base/text.hpp"
#include "common/measure/statistics.hpp"
#include "common/system/array.hpp"

int main(int argc, char** argv) {
  using namespace roofbeam;
  if (argc != 2) return 2;
  const Array array(parse_integer(argv[1], 1, Index{1} << 40));
  double* values = array.data();
  std::vector<double> seconds;
  for (int repeat = 0; repeat < 21; ++repeat) {
    const double start = omp_get_wtime();
#pragma omp parallel for simd
    for (Index i = 0; i < array.size(); ++i) values[i] += 1;
    seconds.push_back(omp_get_wtime() - start);
  }
  fmt::print("{{\"seconds\": {}}}\n", median(seconds));
  return values[array.size() - 1] == real(std::ssize(seconds)) ? 0 : 1;
}
