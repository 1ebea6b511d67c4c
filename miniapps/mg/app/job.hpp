#pragma once

#include "common/app/mini_app.hpp"
#include "miniapps/mg/app/request.hpp"

namespace roofbeam::mg {

/// Reads the user's fields. `request` must outlive the job. Collective.
std::unique_ptr<Job> make_job(const Request& request, const Plan& plan, const Context& context);

}  // namespace roofbeam::mg
