// SPDX-License-Identifier: GPL-2.0-only
// Looks at a recording while it is made, for what a flight recorder should save.
#pragma once

#include "control/watches.h"
#include "trace/analyse/step_search.h"
#include "trace/analyse/timeline.h"

namespace memweir::trace {

struct Triggers {
    std::optional<Nanoseconds> threshold; // for the wait of a woken task
    bool misses = false;
    StepChoice steps;                  // its task is the threshold's too
    std::vector<Watched> in_service{}; // the module's deadlines, whose misses it reports itself
};

struct Incident {
    Nanoseconds time = 0;
    std::string what;
    StepChoice steps{}; // of a miss that the module has reported
};

class Watch : public Sink {
public:
    // It passes everything on to `next`.
    Watch(Sink& next, const Triggers& triggers);

    void write(Chunk type, std::string_view payload) override;

    // Those since the last call.  The sink has all events up to `complete`.  What goes on and on
    // is given once, as soon as it has lasted too long.
    std::vector<Incident> look(Nanoseconds complete);
    // When the recording stopped, once it has.
    [[nodiscard]] Nanoseconds end() const { return reader_.moment("until"); }
    [[nodiscard]] bool knows_task(std::string_view task) const { return reader_.knows_task(task); }

private:
    void note(const Wakeup& wakeup, Nanoseconds length, bool over);
    void note(const Step& step, bool over);
    void note_miss(const Event& event);
    bool is_new(int tid, Nanoseconds start, std::string_view scope, bool over);

    Sink& next_;
    Triggers triggers_;
    Reader reader_;
    Timeline timeline_;
    StepSearch steps_;
    std::set<std::tuple<int, Nanoseconds, std::string>> going_on_;
    std::vector<Incident> found_;
};

} // namespace memweir::trace
