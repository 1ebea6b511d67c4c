#include "miniapps/ci/node_tables.hpp"

#include <exception>

#include "common/parallel/node_memory.hpp"

namespace roofbeam::ci {

void with_node_tables(const Communicator& world, const std::function<void(const TableMaker&)>& step) {
  bool all_fail_alike = false;
  const auto make_table = [&](Index bytes, const FillPart& fill) -> std::shared_ptr<const void> {
    if (bytes < least_shared_table_bytes || world.exchange() != ExchangeKind::shared)
      return private_table(bytes, fill);
    all_fail_alike = true;
    world.agree([] {});  // A rank that has thrown on its way here is in the agreement below.
    const auto table = std::make_shared<NodeTable>(world, bytes, fill);
    all_fail_alike = false;
    return {table, table->data<std::byte>()};
  };
  std::exception_ptr failure;
  try {
    step(make_table);
  } catch (...) {
    if (all_fail_alike) throw;
    failure = std::current_exception();
  }
  world.agree([&] {
    if (failure) std::rethrow_exception(failure);
  });
}

}  // namespace roofbeam::ci
