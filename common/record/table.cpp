#include "common/record/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>

#include "common/base/text.hpp"
#include "common/base/whole_run.hpp"

namespace roofbeam {
namespace {

using Format = std::function<std::string(double)>;

struct Column {
  std::string heading;
  Json::json_pointer field;
  Format format;
};

Format in(const char* unit) {
  return [unit](double value) { return value == 0 ? "" : with_prefix(value, unit); };
}

std::string percent(double value) { return fmt::format("{:.0f}%", 100 * value); }

/// Such a program only marks its regions: it runs once, and has no layout, result or check to show.
bool is_annotated(const Json& record) { return !record.value("/about/has_formulas"_json_pointer, true); }

std::string job_of(const Json& record) {
  return printable(record.value("/about/job"_json_pointer, std::string("the job")));
}

std::vector<Column> columns_of(const Json& record) {
  const bool measured = record["kind"] != "modelled";
  const Json::json_pointer work(measured ? "/counted" : "/modelled");
  const auto at = [](const char* path) { return Json::json_pointer(path); };
  std::vector<Column> columns{{"calls", at("/calls"), in("")},
                              {record["kind"], at("/seconds/in_median_repeat"), in("s")},
                              {"modelled", at("/modelled/seconds"), in("s")}};
  if (record["ranks"] > 1) columns.push_back({"rank imb.", at("/seconds/over_ranks/imbalance"), percent});
  if (record["threads"] > 1)
    columns.push_back({"thread imb.", at("/seconds/over_threads/imbalance"), percent});
  columns.insert(columns.end(), {{"flops", work / "flops", in("")},
                                 {"bytes", work / "bytes", in("B")},
                                 {"messages", work / "messages", in("")},
                                 {"sent", work / "message_bytes", in("B")},
                                 {"shared", work / "shared_bytes", in("B")}});
  if (is_annotated(record)) return columns;
  for (const std::string event : record["parameters"]["counters"])
    columns.push_back({event, at("/counters") / event, in("")});
  return columns;
}

/// Adds a column, aligned to the right.
void add_column(std::vector<std::string>& lines, const std::vector<std::string>& cells) {
  const std::size_t width = std::ranges::max(cells, {}, &std::string::size).size();
  for (std::size_t row = 0; row < lines.size(); ++row)
    lines[row] += fmt::format("  {:>{}}", cells[row], width);
}

/// A row for the time outside the job's regions, unless it is slight.
void add_rest_of_job(std::vector<Json>& regions) {
  const Json::json_pointer time("/seconds/in_median_repeat");
  const double whole = regions.front()[time];
  double rest = whole;
  for (const Json& region : regions) {
    if (std::ranges::count(region["path"].get<std::string>(), '/') == 1) rest -= region[time].get<double>();
  }
  if (regions.size() > 1 && rest > 0.01 * whole)
    regions.emplace_back(Json{{"path", "job/(rest)"}})[time] = rest;
}

/// Columns with nothing in them are left out.
std::string format_regions(const Json& record) {
  std::vector<Json> regions = record["regions"];
  if (!is_annotated(record)) {
    // Deeper ones, such as the parts of every level's exchange, are only in the record.
    std::erase_if(regions, [](const Json& region) {
      return std::ranges::count(region["path"].get<std::string>(), '/') > 2;
    });
    if (record["kind"] != "modelled") add_rest_of_job(regions);
  }
  std::vector<std::string> lines{"region"};
  for (const Json& region : regions) {
    const std::string path = region["path"];
    lines.push_back(std::string(2 * std::ranges::count(path, '/'), ' ') +
                    printable(path.substr(path.rfind('/') + 1)));
  }
  const std::size_t name_width = std::ranges::max(lines, {}, &std::string::size).size();
  for (std::string& line : lines) line.resize(name_width, ' ');

  for (const Column& column : columns_of(record)) {
    std::vector<std::string> cells{column.heading};
    for (const Json& region : regions) {
      cells.push_back(region.contains(column.field) ? column.format(region[column.field]) : "");
    }
    if (!std::all_of(cells.begin() + 1, cells.end(), std::mem_fn(&std::string::empty)))
      add_column(lines, cells);
  }
  for (std::string& line : lines) line.erase(line.find_last_not_of(' ') + 1);
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

std::string format_value(const Json& value) {
  if (value.is_string()) return printable(value.get<std::string>());
  if (value.is_number_float()) return fmt::format("{:.6g}", value.get<double>());
  if (!value.is_structured()) return value.dump();
  std::vector<std::string> items;
  for (const auto& [name, item] : value.items())
    items.push_back((value.is_object() ? name + ':' : "") + format_value(item));
  return fmt::to_string(fmt::join(items, ","));
}

/// "label: name value, name value", wrapped.
std::string format_fields(std::string_view label, const Json& fields) {
  constexpr std::size_t width = 100;
  std::string text = fmt::format("{:<9}", label);
  for (const auto& [name, value] : fields.items()) {
    if (value.empty()) continue;
    const std::string item = fmt::format("  {}={}", printable(name), format_value(value));
    if (text.size() - (text.rfind('\n') + 1) + item.size() > width) text += fmt::format("\n{:9}", "");
    text += item;
  }
  return text + '\n';
}

/// A list of objects, with a column for each field but those that hold objects, which are only in the record.
std::string format_rows(std::string_view label, const Json& rows) {
  std::vector<std::string> lines{fmt::format("{:<9}", label)};
  lines.resize(rows.size() + 1, std::string(lines.front().size(), ' '));
  for (const auto& [name, first] : rows.front().items()) {
    if (first.is_object()) continue;
    std::vector<std::string> cells{name};
    for (const Json& row : rows) {
      const Json value = row.value(name, Json());
      const double number = value.is_number_float() ? value.get<double>() : 0;
      cells.push_back(number == 0 ? format_value(value)
                                  : fmt::format("{:.{}g}", number, std::abs(number) < 1 ? 3 : 8));
    }
    add_column(lines, cells);
  }
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

std::string format_result(const Json& result) {
  Json fields = Json::object();
  std::string tables;
  for (const auto& [name, value] : result.items()) {
    if (value.is_array() && !value.empty() && value.front().is_object()) {
      tables += format_rows(name, value);
    } else {
      fields[name] = value;
    }
  }
  return format_fields("result", fields) + tables;
}

std::string format_time(const Json& record) {
  const Json& job = record["job"];
  const Json& seconds = job["seconds"];
  const auto time = [](const Json& value) { return with_prefix(value, "s"); };
  const double flop_rate = job["flops"].get<double>() / seconds["median"].get<double>();
  if (is_annotated(record)) {
    return fmt::format("time       {} from roofbeam_start to roofbeam_finish{}\n", time(seconds["median"]),
                       flop_rate > 0 ? "; " + with_prefix(flop_rate, "flop/s") : "");
  }
  std::string how =
      record["parameters"].value("warmup", 0) > 0 ? "timed once" : "timed once, with no warm-up";
  if (seconds["samples"].size() > 1) {
    how = fmt::format("the median of {}; {} interval {} to {}", seconds["samples"].size(),
                      percent(seconds["confidence"]), time(seconds["interval"][0]),
                      time(seconds["interval"][1]));
  }
  return fmt::format("time       {} for {}, {}; {}, {}\n", time(seconds["median"]), job_of(record), how,
                     with_prefix(flop_rate, "flop/s"),
                     with_prefix(job["unknowns_per_second"], " unknowns/s"));
}

std::string format_whole(const Json& whole) {
  std::vector<std::string> parts;
  for (const std::string_view name : models::run_part_names) {
    std::string label(name);
    std::ranges::replace(label, '_', '-');
    parts.push_back(label + ' ' + with_prefix(whole["parts"][name], "s"));
  }
  return fmt::format("whole run  {}: {}\n", with_prefix(whole["seconds"], "s"), fmt::join(parts, ", "));
}

std::string format_memory(const Json& record) {
  return fmt::format("memory     {} on the largest rank\n", format_bytes(record["peak_memory_bytes"]));
}

std::string format_outcome(const Json& record) {
  std::string text = format_time(record);
  if (record.contains("whole")) text += format_whole(record["whole"]);
  if (record["job"].contains("joules"))
    text += fmt::format("energy     {} on all nodes\n", with_prefix(record["job"]["joules"], "J"));
  text += format_memory(record);
  if (is_annotated(record)) return text;
  const Json& verification = record["verification"];
  return format_result(record["result"]) + text +
         fmt::format("{:<9}  error {:.2g}, tolerance {:.2g}: {}\n",
                     verification["passed"] ? "verified" : "FAILED", verification["error"].get<double>(),
                     verification["tolerance"].get<double>(), verification["method"].get<std::string>());
}

std::string counted(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

std::string format_record(const Json& record) {
  const bool measured = record["kind"] != "modelled";
  std::string text = fmt::format("{}{} on {} of {}{}\n", is_annotated(record) ? "" : "roofbeam-",
                                 printable(record["app"].get<std::string>()),
                                 counted(record["ranks"], "rank"), counted(record["threads"], "thread"),
                                 measured ? "" : ": a dry run, so all figures are modelled");
  Json parameters = record["parameters"];
  if (!is_annotated(record)) {
    parameters.erase("dry_run");
    text += format_fields("options", parameters) + format_fields("layout", record["layout"]);
  } else if (!parameters.empty()) {
    text += format_fields("given", parameters);
  }
  text += '\n' + format_regions(record) + '\n';
  text += measured ? format_outcome(record) : "job        " + job_of(record) + '\n' + format_memory(record);
  for (const std::string line : record.value("assumptions", Json::array()))
    text += "assumed    " + line + '\n';
  for (const std::string line : record["notes"]) text += "note       " + printable(line) + '\n';
  return text;
}

}  // namespace roofbeam
