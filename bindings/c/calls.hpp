#pragma once

// How a call from C reaches a solver: its pointers are checked, and an exception becomes a status.

#include <functional>
#include <initializer_list>
#include <memory>
#include <string>

#include "roofbeam/roofbeam.h"
#include "roofbeam/solver.hpp"

namespace roofbeam::c {

template <class Solver>
struct Handle {
  Solver solver;
  std::string record;
};

/// An array, or the place for one result.
struct Pointer {
  template <class Value>
  Pointer(const char* its_name, Value* address, Index its_length = 1)
      : name(its_name), is_null(address == nullptr), length(its_length) {}

  const char* name;
  bool is_null;
  Index length;
};
using Pointers = std::initializer_list<Pointer>;

/// What is wrong with the first that is at fault, or nothing.
std::string complaint_about(Pointers pointers);
void require(Pointers pointers);
void require_solver(const void* handle);

/// Runs `step`, and keeps the message of what it throws for `roofbeam_last_error`.
int status_of(const std::function<void()>& step) noexcept;

/// From what a `create_f` is given.
MPI_Comm communicator_of(const MPI_Fint* handle);

/// `make` returns the solver. It runs even if a pointer is at fault, since the other ranks wait for it.
template <class Made, class Make>
int create(Made** handle, Pointers pointers, const Make& make) {
  if (handle != nullptr) *handle = nullptr;
  return status_of([&] {
    auto made = std::make_unique<Made>(Made{{make()}});
    made->solver.agree(handle == nullptr ? "the place for the solver is NULL" : complaint_about(pointers));
    *handle = made.release();
  });
}

template <class Solver, class Step>
int collective(Handle<Solver>* handle, Pointers pointers, const Step& step) {
  return status_of([&] {
    require_solver(handle);
    if (pointers.size() != 0) handle->solver.agree(complaint_about(pointers));
    step(handle->solver);
  });
}

template <class Solver, class Step>
int local(const Handle<Solver>* handle, Pointers pointers, const Step& step) {
  return status_of([&] {
    require_solver(handle);
    require(pointers);
    step(handle->solver);
  });
}

template <class Solver, class Result, class Query>
int answer(const Handle<Solver>* handle, Result* result, const Query& query) {
  return local(handle, {{"the place for the result", result}},
               [&](const Solver& solver) { *result = std::invoke(query, solver); });
}

template <class Solver>
int record(Handle<Solver>* handle, const char** json) {
  return collective(handle, {{"json", json}}, [&](Solver& solver) {
    handle->record = solver.record();
    *json = handle->record.c_str();
  });
}

template <class Solver>
int agree(Handle<Solver>* handle, const char* complaint) {
  return collective(handle, {}, [&](Solver& solver) { solver.agree(complaint == nullptr ? "" : complaint); });
}

}  // namespace roofbeam::c

/// Defines the calls that all five solvers have.
#define ROOFBEAM_SHARED_CALLS(NAME)                                               \
  int roofbeam_##NAME##_record(roofbeam_##NAME* solver, const char** json) {      \
    return roofbeam::c::record(solver, json);                                     \
  }                                                                               \
  int roofbeam_##NAME##_seconds(const roofbeam_##NAME* solver, double* seconds) { \
    return roofbeam::c::answer(solver, seconds, &roofbeam::AnySolver::seconds);   \
  }                                                                               \
  int roofbeam_##NAME##_agree(roofbeam_##NAME* solver, const char* complaint) {   \
    return roofbeam::c::agree(solver, complaint);                                 \
  }                                                                               \
  void roofbeam_##NAME##_destroy(roofbeam_##NAME* solver) { delete solver; }
