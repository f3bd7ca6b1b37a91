// SPDX-License-Identifier: GPL-2.0-only
// A recording in other forms.  Each of these reads the reader to its end.
#pragma once

#include "trace/format/reader.h"

namespace memweir::trace {

struct DumpChoice {
    std::vector<const EventType*> types; // all if empty
    Conditions where;
    bool csv = false;
};
void dump(Reader& reader, const DumpChoice& choice, Output& output);

void export_perfetto(Reader& reader, Output& output);
void export_chrome(Reader& reader, Output& output);
// GDB's trace file, with a frame for each hit of a probe.
void export_gdb(Reader& reader, Output& output);
// Version 6 of trace.dat, with the kernel's events.
void export_trace_cmd(Reader& reader, Output& output);

} // namespace memweir::trace
