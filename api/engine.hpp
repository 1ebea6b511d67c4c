#pragma once

// What lies behind each public solver: its ranks, threads, profiler and record.

#include <deque>
#include <optional>

#include "api/thread_settings.hpp"
#include "common/base/option.hpp"
#include "common/record/record.hpp"
#include "common/system/gpu.hpp"
#include "common/system/placement.hpp"
#include "roofbeam/solver.hpp"

namespace roofbeam {

/// A public call does its work inside `call`, `outside_job`, `part_of_job` or `job`. These hold the
/// solver's `ThreadSettings`, and give the options in a message their library spelling.
class Engine {
 public:
  Engine(std::string app, MPI_Comm comm);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  const Communicator& world() const { return world_; }
  std::string record();
  double seconds() const { return solves_.empty() ? 0 : solves_.back().front().seconds; }
  /// Throws InputError, on this rank alone. The other ranks may be anywhere in the solve.
  void require_outside_callback() const {
    if (is_in_callback_) throw InputError("a solver cannot be called from inside one of its own callbacks");
  }
  /// Throws InputError if the solver has several ranks and has outlived MPI.
  void require_mpi() const;

  template <class Step>
  void call(const Step& step) {
    require_mpi();
    const ThreadSettings settings(target_.threads);
    const GpuScope scope(gpu_);
    try {
      // The caller's own kernels may be writing its arrays, on any stream, and may read them next.
      if (gpu_) gpu_runtime().wait_for_all();
      step();
      if (gpu_) gpu_runtime().memory().finish_work();
    } catch (const InputError& error) {
      throw InputError(in_library_spelling(error.what()));
    } catch (const RunError& error) {
      throw RunError(in_library_spelling(error.what()));
    }
  }

  /// In a region that the record lists outside the job, summed over all calls.
  template <class Step>
  void outside_job(std::string_view region, const Step& step) {
    call([&] {
      const Region whole(profiler(), region);
      step();
    });
  }

  /// It counts towards the next `job`.
  template <class Step>
  void part_of_job(const Step& step) {
    try {
      outside_job(models::job_region, step);
    } catch (...) {
      collect_regions();  // A solve that failed is no part of the record.
      throw;
    }
  }

  /// One solve, which the record takes as one repeat of the program's job.
  template <class Step>
  void job(const Step& step) {
    part_of_job(step);
    keep_solve();
  }

 protected:
  /// Lives while the caller's code runs within a solve.
  class InCallback {
   public:
    explicit InCallback(const Engine& engine) : engine_(engine) { engine_.is_in_callback_ = true; }
    InCallback(const InCallback&) = delete;
    InCallback& operator=(const InCallback&) = delete;
    ~InCallback() { engine_.is_in_callback_ = false; }

   private:
    const Engine& engine_;
  };

  /// Assigns these options and those that all solvers have, and then chooses the threads. A constructor calls
  /// it before any work. Throws InputError, also if the ranks' options differ.
  void configure(const Options& given, const std::vector<Option>& options);
  /// For the options of a solver that runs on GPUs.
  Option choice_of_device() { return device_option(device_.emplace(Device::cpu)); }
  /// Throws InputError unless all ranks give the same text. `what` is in the plural.
  void require_same(std::string_view what, const std::string& text) const;

  /// After a solve that may have survived the loss of ranks. Collective.
  void drop_lost_ranks() { world_.drop_lost_ranks(); }
  /// After a solve that has failed outside `part_of_job`.
  void drop_solve() { collect_regions(); }
  Profiler& profiler() { return *profiler_; }
  const Target& target() const { return target_; }
  Resources resources() const {
    return {world_.size(), target_.threads, false, target_.instruction_set, target_};
  }

  // Of the latest solve, for the record. They are collective, and the root's answers count.
  virtual Forecast forecast() = 0;
  virtual Verification verification() = 0;
  virtual Json result() = 0;

 private:
  std::string describe_solves();
  /// Adds those outside the job to their sums, and returns the job's.
  std::vector<RegionSample> collect_regions();
  void keep_solve();

  std::string app_;
  Communicator world_;
  Placement placement_;
  ExchangeKind asked_exchange_ = ExchangeKind::shared;
  std::optional<Device> device_;  ///< Unset for a solver that has no choice.
  std::optional<int> gpu_;
  Target target_;
  std::unique_ptr<Profiler> profiler_;
  std::deque<std::vector<RegionSample>> solves_;  ///< The latest.
  Index all_solves_ = 0;
  std::vector<RegionSample> outside_;
  mutable bool is_in_callback_ = false;
};

}  // namespace roofbeam
