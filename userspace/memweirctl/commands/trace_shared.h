// SPDX-License-Identifier: GPL-2.0-only
// What the trace commands have in common.
#pragma once

#include "memweirctl/commands/shared.h"
#include "trace/analyse/study.h"
#include "trace/export/export.h"

namespace memweir::cli {

inline constexpr Option top_option{"top,n", "N", "rows of each ranking (default 10)"};
inline constexpr Option elf_option{
    "elf", "FILES", "unstripped programs and libraries, for the names of their events"};
inline constexpr Option only_option{"only", "TABLE", "print one table, named as in --json"};
inline constexpr Option deadline_option{
    "deadline", "[NAME=]TIME",
    "the deadline of a program that is not instrumented, for steps as 'tune' has them: of the "
    "thread NAME "
    "or --task, from FIRST..LAST, or else of real-time threads and the command"};
inline constexpr Option task_option{"task", "NAME", "only this thread, by name or id"};
inline constexpr Option from_option{"from", "TIME",
                                    "start there: seconds as 'dump' prints them, or with a unit, "
                                    "as in 150ms, from the recording's start"};
inline constexpr Option to_option{"to", "TIME", "end there"};
inline constexpr Option miss_option{
    "miss", "N",
    "only the time round this miss, as 'report' numbers it with the same --deadline and --task"};

std::unique_ptr<trace::Reader> open_recording(const Arguments& arguments, const std::string& path);

// The comma-separated items of an option, without the space around them.
std::vector<std::string> items_of(const Arguments& arguments, std::string_view option);
Nanoseconds parse_length(std::string_view text);
std::size_t top_of(const Arguments& arguments);
trace::Filter filter_of(const Arguments& arguments);
// Without --deadline, that which `recording` was made with.
trace::StepChoice step_choice(const Arguments& arguments, const trace::Reader* recording = nullptr);
// From --from, --to, --task and --miss.  `reader` is not read.
trace::View view_of(const Arguments& arguments, const trace::Reader& reader, bool with_misses);

// Prints what it has found so far, as --json, --csv and --only ask, and the reader's warnings.
int present(const Arguments& arguments, trace::Study& study);
void show_warnings(const trace::Reader& reader, const std::optional<std::string>& task = {});

} // namespace memweir::cli
