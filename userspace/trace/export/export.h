// SPDX-License-Identifier: GPL-2.0-only
// A recording in other forms.  Each of these reads the reader to its end.
#pragma once

#include "trace/analyse/explanation.h"

namespace memweir::trace {

// The part of a recording that is wanted, and the misses to mark in it.
struct View {
    Nanoseconds from = 0;
    Nanoseconds to = latest_time;
    std::optional<std::string> task;
    std::vector<Miss> misses;

    [[nodiscard]] bool is_whole() const { return from == 0 && to == latest_time && !task; }
    // A task's events include its switches and wake-ups.
    [[nodiscard]] bool shows(const Event& event, const Reader& reader) const;
};

struct ViewChoice {
    struct Moment {
        Nanoseconds time = 0;
        bool from_start = false; // of the recording, and not of its clock
    };
    std::optional<Moment> from, to;
    std::optional<std::string> task;
    std::optional<std::uint64_t> miss; // just the time round this one
    StepChoice steps;
    bool with_misses = false;
    std::vector<std::string> binaries; // see app::attach()
};
// `reader` is not read.  Throws UsageError.
View find_view(const Reader& reader, const ViewChoice& choice);

struct DumpChoice {
    std::vector<const EventType*> types; // all if empty
    Filter where;
    bool csv = false;
    View view;
};
void dump(Reader& reader, const DumpChoice& choice, Output& output);

void export_perfetto(Reader& reader, const View& view, Output& output);
void export_chrome(Reader& reader, const View& view, Output& output);
// GDB's trace file, with a frame for each hit of a probe.
void export_gdb(Reader& reader, const View& view, Output& output);
// Version 6 of trace.dat, with the kernel's events.
void export_trace_cmd(Reader& reader, const View& view, Output& output);

} // namespace memweir::trace
