#include "common/io/tables/threaded_reading.hpp"

#include <atomic>
#include <cmath>

#include "common/base/thrown.hpp"

namespace roofbeam {
namespace {

/// Somewhat more than these bytes are likely to hold, and no more than they can. Room that stays unused is
/// never touched.
Index room_for_values(const TextTable& table, Range bytes) {
  const double part = real(bytes.size()) / real(std::max<Index>(1, table.row_bytes().size()));
  const double values = part * real(table.likely_rows()) * real(std::ssize(table.columns().columns));
  return std::min<Index>(std::llround(1.1 * values), bytes.size() / 2);
}

void append_rows(const TableRows& rows, TableRows& all) {
  all.values.insert(all.values.end(), rows.values.begin(), rows.values.end());
  all.lines += rows.lines;
  all.fault = rows.fault;
}

}  // namespace

TableRows read_on_threads(const TextTable& table, Range bytes, Index block_bytes) {
  TableRows all;
  all.values.reserve(room_for_values(table, bytes));
  std::exception_ptr error;
  std::atomic<bool> has_stopped = false;
  const Index blocks = ceil_div(bytes.size(), block_bytes);
#pragma omp parallel if (blocks > 1)
  {
    TableRows rows;
    std::string room;
#pragma omp for ordered schedule(dynamic)
    for (Index block = 0; block < blocks; ++block) {
      std::exception_ptr thrown;
      if (!has_stopped) thrown = thrown_by([&] { table.read(share(bytes, blocks, block), rows, room); });
      // In the file's order, so that its first fault is the one reported.
#pragma omp ordered
      if (!has_stopped) {
        error = thrown ? thrown : thrown_by([&] { append_rows(rows, all); });
        has_stopped = error || !all.fault.empty();
      }
    }
  }
  if (error) std::rethrow_exception(error);
  return all;
}

}  // namespace roofbeam
