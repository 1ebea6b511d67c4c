#pragma once

#include "common/app/mini_app.hpp"
#include "miniapps/fmm/app/request.hpp"

namespace roofbeam::fmm {

/// Builds the tree and evaluates. If the first result comes near the tolerance or misses it, the job raises
/// the order and the precision, unless the user fixed them. `request` must outlive it.
std::unique_ptr<Job> make_job(const Request& request, const Context& context);

}  // namespace roofbeam::fmm
