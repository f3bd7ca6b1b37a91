// SPDX-License-Identifier: GPL-2.0-only
// What a timeline viewer shows of a recording, apart from any file format.
#pragma once

#include "trace/export/export.h"

namespace memweir::trace {

struct Track {
    int id = 0; // from 1
    std::string name;
    bool counter = false;
    int tid = 0; // for a thread's own track
    int pid = 0;
};

class Canvas {
public:
    enum class Mark { begin = 1, end = 2, instant = 3 };

    virtual ~Canvas() = default;
    // The fields and the flow of `details`, if given, go with the mark.
    virtual void mark(const Track& track, Mark mark, Nanoseconds time, std::string_view name,
                      const Event* details) = 0;
    virtual void count(const Track& track, Nanoseconds time, double value) = 0;
    // A switch or a wake-up.
    virtual void schedule(const Event& event) = 0;
    // At the end, when the names are known: every track, and every thread with an id of 0.
    virtual void describe(const Track& track) = 0;
};

void draw(Reader& reader, const View& view, Canvas& canvas);

} // namespace memweir::trace
