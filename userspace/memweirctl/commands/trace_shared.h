// SPDX-License-Identifier: GPL-2.0-only
// What the trace commands have in common.
#pragma once

#include "memweirctl/command.h"
#include "trace/analyse/analysis.h"

namespace memweir::cli {

inline constexpr Option top_option{"top,n", "N", "rows of each ranking (default 10)"};
inline constexpr Option elf_option{
    "elf", "FILES", "unstripped programs and libraries, for the names of their events"};
inline constexpr Option only_option{"only", "TABLE", "print one table, named as in --json"};

std::unique_ptr<trace::Reader> open_recording(const Arguments& arguments, const std::string& path);

// The comma-separated items of an option, without the space around them.
std::vector<std::string> items_of(const Arguments& arguments, std::string_view option);
Nanoseconds parse_length(std::string_view text);
std::size_t top_of(const Arguments& arguments);
trace::Conditions conditions_of(const Arguments& arguments);

// Prints what they have found so far, as --json, --csv and --only ask, and the reader's warnings.
void present(const Arguments& arguments, const trace::Reader& reader, trace::Timeline& timeline,
             const trace::Analyses& analyses);
void show_warnings(const trace::Reader& reader);

} // namespace memweir::cli
