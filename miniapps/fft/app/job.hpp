#pragma once

#include "common/app/mini_app.hpp"
#include "miniapps/fft/app/request.hpp"

namespace roofbeam::fft {

/// Reads the user's field. `request` must outlive the job. Collective.
std::unique_ptr<Job> make_job(const Request& request, const Plan& plan, const Context& context);

}  // namespace roofbeam::fft
