#include "common/system/simulation.hpp"

namespace roofbeam {

bool is_simulated() { return false; }
void charge_to_simulated_clock(const Work& /*work*/) {}
void count_allocation(void* /*memory*/, std::size_t /*bytes*/) {}
void count_release(void* /*memory*/) {}
Index peak_counted_bytes() { return 0; }

}  // namespace roofbeam
