#pragma once

#include "miniapps/ci/forecast.hpp"

namespace roofbeam::ci {

/// Finds the spectrum. The job is then one product. `plan` must outlive it.
std::unique_ptr<Job> make_job(const Plan& plan, const Context& context);

}  // namespace roofbeam::ci
