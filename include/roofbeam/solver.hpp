#pragma once

// What the five solvers share. Each is made from a communicator and options, solves as often as wanted, and
// keeps a record of where its time went.
//
// Every call that is not `const` is collective. On MPI_COMM_SELF a solver needs no MPI. On any other
// communicator it starts MPI unless the caller has, and then also ends it when the program exits.

#include <mpi.h>

#include <memory>
#include <string>
#include <string_view>

#include "roofbeam/base.hpp"

namespace roofbeam {

/// The options of a solver's program, as text: "bc=dirichlet length=2,1,1 max_cycles=50 subtract_mean".
/// A value with blanks goes in double quotes, within which a quote is written twice.
class ROOFBEAM_PUBLIC Options {
 public:
  Options() = default;
  Options(const char* text) : text_(text == nullptr ? "" : text) {}
  Options(std::string text) : text_(std::move(text)) {}

  /// Adds an option whose value needs no quoting by the caller.
  Options& set(std::string_view name, std::string_view value);
  Options& set(std::string_view name, double value);

  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

class Engine;

class ROOFBEAM_PUBLIC AnySolver {
 public:
  AnySolver(AnySolver&& other) noexcept;
  AnySolver& operator=(AnySolver&& other) noexcept;
  virtual ~AnySolver();

  /// The record of the latest solves, up to 100, as JSON in the format of the programs. All ranks get it.
  std::string record();
  /// How long the latest solve took on this rank, without the work that the record lists outside the job.
  double seconds() const;
  /// Throws InputError on every rank if any has a complaint, so that a caller's own checks leave none
  /// waiting.
  void agree(std::string_view complaint);

 protected:
  explicit AnySolver(std::unique_ptr<Engine> engine);
  Engine& engine() const;

 private:
  std::unique_ptr<Engine> engine_;
};

ROOFBEAM_PUBLIC const char* version();

/// For other languages: between a communicator and its Fortran handle. They start MPI unless the caller has.
ROOFBEAM_PUBLIC MPI_Comm communicator_from_fortran(MPI_Fint handle);
ROOFBEAM_PUBLIC MPI_Fint communicator_to_fortran(MPI_Comm comm);

}  // namespace roofbeam
