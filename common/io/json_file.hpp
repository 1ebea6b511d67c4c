#pragma once

#include <filesystem>

#include "common/base/json.hpp"

namespace roofbeam {

/// The version of the record, machine and fit formats.
inline constexpr int schema_version = 1;

/// Reads a record, machine file or fit. Throws InputError if it is not JSON of a known schema.
Json read_json(const std::filesystem::path& path);

/// Whole or not at all. Throws RunError.
void write_json(const std::filesystem::path& path, const Json& document);

}  // namespace roofbeam
