#include "bindings/c/calls.hpp"

#include <fmt/format.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace roofbeam::c {
namespace {

thread_local std::string last_error;

int failure(int status, const char* message) {
  last_error = message;
  return status;
}

}  // namespace

std::string complaint_about(Pointers pointers) {
  for (const auto& [name, is_null, length] : pointers) {
    if (length < 0) return fmt::format("{} has the negative length {}", name, length);
    if (length > 0 && is_null) return fmt::format("{} is NULL", name);
  }
  return {};
}

void require(Pointers pointers) {
  if (const std::string complaint = complaint_about(pointers); !complaint.empty())
    throw InputError(complaint);
}

void require_solver(const void* handle) {
  if (handle == nullptr) throw InputError("the solver has not been created, or has been destroyed");
}

int status_of(const std::function<void()>& step) noexcept {
  try {
    step();
    return ROOFBEAM_OK;
  } catch (const InputError& error) {
    return failure(ROOFBEAM_INPUT_ERROR, error.what());
  } catch (const RunError& error) {
    return failure(ROOFBEAM_RUN_ERROR, error.what());
  } catch (const std::exception& error) {
    return failure(ROOFBEAM_SYSTEM_ERROR, error.what());
  } catch (...) {
    return failure(ROOFBEAM_SYSTEM_ERROR, "a task threw an exception of its own");
  }
}

MPI_Comm communicator_of(const MPI_Fint* handle) {
  return handle == nullptr ? MPI_COMM_SELF : communicator_from_fortran(*handle);
}

}  // namespace roofbeam::c

const char* roofbeam_last_error() { return roofbeam::c::last_error.c_str(); }

void roofbeam_check(int status) {
  if (status == ROOFBEAM_OK) return;
  int rank = 0;
  int ranks = 1;
  int has_started = 0;
  int has_ended = 0;
  MPI_Initialized(&has_started);
  MPI_Finalized(&has_ended);
  if (has_started != 0 && has_ended == 0) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  }
  std::fflush(nullptr);
  // Rank 0 usually has the same error, and then ends the job before the others repeat its message.
  if (rank != 0) std::this_thread::sleep_for(std::chrono::seconds(5));
  std::fprintf(stderr, "roofbeam: %s\n", roofbeam_last_error());
  if (ranks > 1) MPI_Abort(MPI_COMM_WORLD, status);
  std::exit(status);
}

const char* roofbeam_version() { return roofbeam::version(); }

const char* roofbeam_mpi_library() {
  static const auto name = [] {
    std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
    int length = 0;
    MPI_Get_library_version(text.data(), &length);
    return text;
  }();
  return name.data();
}
