// A Fortran variable holds its solver by a numbered ticket. Fortran can copy a variable without telling its
// type, and such a copy must neither end the solver nor be left with the address of one that has ended.

#include <map>
#include <mutex>
#include <set>

#include "roofbeam/base.hpp"

namespace {

using Number = roofbeam::Index;

struct Tickets {
  std::mutex one_at_a_time;
  std::map<Number, void*> solvers;
  std::set<std::pair<const Number*, Number>> holders;  ///< The address tells a holder from its copies.
  Number issued = 0;
};

// Never destroyed, since a program may let go of solvers while it exits.
Tickets& tickets = *new Tickets;

}  // namespace

extern "C" {

ROOFBEAM_PUBLIC void roofbeam_ticket_issue(Number* holder, void* solver) {
  const std::scoped_lock lock(tickets.one_at_a_time);
  *holder = ++tickets.issued;
  tickets.solvers[*holder] = solver;
  tickets.holders.emplace(holder, *holder);
}

/// Null unless the ticket is valid.
ROOFBEAM_PUBLIC void* roofbeam_ticket_solver(Number number) {
  const std::scoped_lock lock(tickets.one_at_a_time);
  const auto found = tickets.solvers.find(number);
  return found == tickets.solvers.end() ? nullptr : found->second;
}

/// Returns the solver, or null if this is no holder.
ROOFBEAM_PUBLIC void* roofbeam_ticket_cancel(const Number* holder) {
  const std::scoped_lock lock(tickets.one_at_a_time);
  // Only a known address is read: gfortran 12 finalizes an array within a derived type at wrong ones.
  const auto known = tickets.holders.lower_bound({holder, 0});
  if (known == tickets.holders.end() || known->first != holder) return nullptr;
  if (tickets.holders.erase({holder, *holder}) == 0) return nullptr;
  return tickets.solvers.extract(*holder).mapped();
}
}
