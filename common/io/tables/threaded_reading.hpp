#pragma once

#include "common/io/tables/text_table.hpp"

namespace roofbeam {

/// The rows that start in these bytes, read by all threads in blocks of about this size.
TableRows read_on_threads(const TextTable& table, Range bytes, Index block_bytes = 1 << 20);

}  // namespace roofbeam
