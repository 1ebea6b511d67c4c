#include "roofbeam/solver.hpp"

#include <fmt/format.h>

#include "api/engine.hpp"
#include "api/mpi_start.hpp"
#include "common/record/build_info.hpp"

namespace roofbeam {

Options& Options::set(std::string_view name, std::string_view value) {
  text_ += fmt::format("{}{}=\"", text_.empty() ? "" : " ", name);
  for (const char letter : value) text_.append(letter == '"' ? 2 : 1, letter);
  text_ += '"';
  return *this;
}

Options& Options::set(std::string_view name, double value) { return set(name, fmt::to_string(value)); }

AnySolver::AnySolver(std::unique_ptr<Engine> engine) : engine_(std::move(engine)) {}
AnySolver::AnySolver(AnySolver&& other) noexcept = default;
AnySolver& AnySolver::operator=(AnySolver&& other) noexcept = default;
AnySolver::~AnySolver() = default;

Engine& AnySolver::engine() const {
  if (!engine_) throw InputError("this solver has been moved to another");
  return *engine_;
}

std::string AnySolver::record() {
  engine().require_outside_callback();
  return engine().record();
}

double AnySolver::seconds() const { return engine().seconds(); }

void AnySolver::agree(std::string_view complaint) {
  engine().require_outside_callback();
  engine().require_mpi();
  engine().world().agree([&] {
    if (!complaint.empty()) throw InputError(std::string(complaint));
  });
}

const char* version() {
  static const std::string text(build_info().version);
  return text.c_str();
}

MPI_Comm communicator_from_fortran(MPI_Fint handle) {
  start_mpi_unless_started();
  return MPI_Comm_f2c(handle);
}

MPI_Fint communicator_to_fortran(MPI_Comm comm) {
  start_mpi_unless_started();
  return MPI_Comm_c2f(comm);
}

}  // namespace roofbeam
