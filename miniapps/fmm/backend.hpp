#pragma once

// The seam between the solver and what it computes on.

#include <functional>
#include <memory>

#include "common/measure/profiler.hpp"
#include "common/system/table_maker.hpp"
#include "miniapps/fmm/plan/plan.hpp"
#include "miniapps/fmm/plan/tree/essential_tree.hpp"
#include "miniapps/fmm/plan/tree/packing_list.hpp"
#include "miniapps/fmm/plan/tree/records.hpp"
#include "miniapps/fmm/problem/sample.hpp"

namespace roofbeam::fmm {

/// Of the sources, in periods: the dipole, the charge and the sum of q r².
using Moments = std::array<double, 5>;

/// What the calling thread runs now and then in a long pass, with the share of it that is done.
using Meanwhile = std::function<void(double done)>;

/// The two causes of error.
template <class Value>
struct ByCause {
  Value truncation;
  Value rounding;
};

/// The passes over one rank's points and expansions. None calls MPI, and each counts its work into
/// `region`. Rows and results lie in `memory()` or are the caller's own, and nothing else reads them. The
/// tree's boxes and lists, and whatever is returned, lie in the host's memory.
class Operations {
 public:
  virtual ~Operations() = default;

  /// Where the records, the messages and the solver's copies of points and charges lie.
  virtual const MemorySpace& memory() const = 0;
  /// Those of the plan's order, precision and period, in place of any before.
  virtual void compute_operators(const Plan& plan, const TableMaker& make_table) = 0;
  /// Writes the first `width` values of each row, one row after the other.
  virtual void copy_rows(const Strided& rows, Index width, double* to) = 0;

  // The tree.

  /// From rows of x, y and z, which it wraps into a periodic root. Returns their extent before that.
  virtual Extent fill_records(const Region& region, const Strided& rows, std::optional<double> period,
                              Records& records) = 0;
  /// Sorts one set of records, or two, through the nodes that exist, and splits leaves as long as they are
  /// too full for `limit`. It sets each node's `first` and `coincident`.
  virtual void sort(const Region& region, const Plan& plan, Tree& tree, std::span<Records> sets, Index limit,
                    const Reductions& reductions) = 0;
  /// The same for records that are still in the tree's order. It moves only those of the leaves that it
  /// splits.
  virtual void split(const Region& region, const Plan& plan, Tree& tree, std::span<Records> sets, Index limit,
                     const Reductions& reductions) = 0;
  virtual void find_neighbours(const Region& region, const Tree& tree, const NodesByLevel& levels,
                               Neighbours& neighbours) = 0;
  virtual void make_lists(const Region& region, const Plan& plan, EssentialTree& tree) = 0;
  /// Takes the points from their sorted records, and makes room for any expansions. The operations below then
  /// work on this plan and this tree, which must stay as they are.
  virtual void arrange(const Region& region, const Plan& plan, const EssentialTree& tree,
                       std::span<const Records> sets) = 0;

  // Charges in and results out.

  /// In the order of the records before the sort. Returns the largest magnitude, which is infinite if a
  /// charge is not a number.
  virtual double take_charges(const Region& region, const Strided& charges) = 0;
  /// Divides the charges by `unit`, and starts the sums at the targets from zero. It may keep them in `room`.
  virtual void begin_sums(const Region& region, double unit, Buffer<Record>& room) = 0;
  /// The sums times `unit`, in the order of the records before the sort.
  virtual void give_results(const Region& region, double unit, const Results& results) = 0;

  // The kernels, each over all of its list. M2M and L2L take the parents on one level.

  virtual void p2m(const Region& region) = 0;
  virtual void m2m(const Region& region, Index level) = 0;
  /// Returns the pairs of a target and a source.
  virtual Index p2p(const Region& region, const Meanwhile& meanwhile) = 0;
  virtual void m2p(const Region& region) = 0;
  /// Keeps all multipoles in the form that M2L takes.
  virtual void convert_multipoles(const Region& region) = 0;
  /// Replaces the multipoles of this rank's nodes by local expansions. Returns the pairs of boxes.
  virtual Index m2l(const Region& region, const Meanwhile& meanwhile) = 0;
  virtual void p2l(const Region& region) = 0;
  virtual void l2l(const Region& region, Index level) = 0;
  virtual void l2p(const Region& region) = 0;
  virtual Moments moments(const Region& region) = 0;
  /// Adds the field of a periodic cube's background, from the moments over all ranks.
  virtual void add_background(const Region& region, const Moments& all) = 0;

  // Packing for other ranks.

  virtual void pack(const Region& region, Cargo cargo, const PackingList& list, double* to) = 0;
  virtual void unpack(const Region& region, Cargo cargo, const PackingList& list, const double* from) = 0;
  /// Copies these pieces of the records one after the other, and keeps their origins.
  virtual void line_up(const Region& region, const Record* from, std::span<const Range> pieces, Record* to,
                       Index* origins) = 0;
  /// Gives them origins from zero.
  virtual void renumber(const Region& region, std::span<Record> records) = 0;
  /// to[i] = charges[origins[i]].
  virtual void gather(const Region& region, const Strided& charges, const Index* origins, double* to) = 0;
  /// Row i of four goes to the result at origins[i].
  virtual void scatter(const Region& region, const double* rows, const Index* origins,
                       const Results& results) = 0;

  // The check. All sums are over this rank alone.

  virtual Norms squares_of(const ConstResults& results) = 0;
  virtual double sum_of(const Strided& charges) = 0;
  /// The sums of q² and of q⁴.
  virtual Norms even_powers_of(const Strided& charges) = 0;
  /// For each node, the summed squares of the multipoles that M2L translated to it, weighed by the operators'
  /// `error_weights`.
  virtual std::vector<double> translated_strengths() = 0;
  virtual void add_p2l_strengths(std::span<double> incoming) = 0;
  /// Writes the likely errors of both causes into the sums, from what comes into each node. Returns their
  /// squares.
  virtual ByCause<Norms> place_likely_errors(const Region& region, std::span<const double> incoming) = 0;
  /// Leaves their sum with these factors: the potential's in the first sum, and the gradient's in the second.
  virtual void mix_likely_errors(const ByCause<std::array<double, 2>>& factors) = 0;
  virtual Drawn draw(const Lottery& lottery) = 0;
  /// The first `width` values of these rows.
  virtual std::vector<double> pick_rows(const Strided& rows, Index width, std::span<const Index> numbers) = 0;
  /// At a few targets in the host's memory, directly or by Ewald's sum. That has the `accuracy`
  /// of an `EwaldSplit`.
  virtual std::vector<ReferenceSum> reference_sums(const Plan& plan, double accuracy, const Strided& sources,
                                                   const Strided& charges, const Strided& targets) = 0;
};

/// Makes a rank's operations, which is quick: they have no operators yet.
using Backend = std::function<std::unique_ptr<Operations>()>;

Backend backend_for(const Target& target);
/// The CPU's, with this instruction set.
Backend kernels(InstructionSet set);

}  // namespace roofbeam::fmm
