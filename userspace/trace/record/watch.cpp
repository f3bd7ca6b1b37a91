// SPDX-License-Identifier: GPL-2.0-only
#include "trace/record/watch.h"

#include "base/format.h"
#include "base/text.h"
#include "trace/format/applications.h"

#include <unistd.h>

namespace memweir::trace {

Watch::Watch(Sink& next, const Triggers& triggers)
    : next_(next), triggers_(triggers),
      steps_(reader_, triggers.steps, 0, [this](Step&& step) { note(step, true); })
{
    // It only has to notice a miss, and it runs for hours.  A latency starts at an interrupt.
    if (triggers.in_service.empty()) {
        reader_.pass_over(Kind::other);
    }
    for (const Kind kind :
         {Kind::sample, Kind::counts, Kind::user_time, Kind::hold, Kind::release}) {
        reader_.pass_over(kind);
    }
    if (triggers.threshold) {
        timeline_.on_wakeup = [this](const Wakeup& wakeup) { note(wakeup, wakeup.latency, true); };
    } else {
        for (const Kind kind : {Kind::irq_exit, Kind::softirq_entry, Kind::softirq_exit}) {
            reader_.pass_over(kind);
        }
    }
    if (triggers.misses) {
        app::attach(reader_, {});
    } else {
        reader_.pass_over(Kind::timer);
        reader_.pass_over(Kind::timer_set);
    }
}

void Watch::write(Chunk type, std::string_view payload)
{
    next_.write(type, payload);
    if (triggers_.threshold || triggers_.misses || triggers_.steps.task) {
        reader_.write(type, payload);
    }
}

std::vector<Incident> Watch::look(Nanoseconds complete)
{
    while (const Event* event = reader_.next(complete)) {
        if (triggers_.threshold) {
            timeline_.take(*event);
        }
        if (triggers_.misses) {
            steps_.take(*event);
        }
        if (!triggers_.in_service.empty() && event->type->name == "memweir_miss") {
            note_miss(*event);
        }
    }
    if (triggers_.threshold) {
        for (const Wakeup& wakeup : timeline_.waiting(complete - *triggers_.threshold)) {
            note(wakeup, complete - wakeup.start, false);
        }
    }
    for (const Step& step : steps_.under_way(complete)) {
        note(step, false);
    }
    return std::exchange(found_, {});
}

void Watch::note_miss(const Event& event)
{
    const std::string leader(event.type->at("comm").text(event.data));
    const Nanoseconds deadline = event.number("deadline_ns");
    std::string task = leader;
    for (const Watched& watched : triggers_.in_service) {
        task = watched.first == leader && watched.time == deadline ? watched.name() : task;
    }
    found_.push_back(
        {event.number("release_ns"),
         fmt::format("{} missed its deadline of {}", quote(task), format_duration(deadline)),
         {deadline, task}});
}

bool Watch::is_new(int tid, Nanoseconds start, std::string_view scope, bool over)
{
    const std::tuple key(tid, start, std::string(scope));
    return over ? going_on_.erase(key) == 0 : going_on_.insert(key).second;
}

void Watch::note(const Wakeup& wakeup, Nanoseconds length, bool over)
{
    const auto& task = triggers_.steps.task;
    if (length > triggers_.threshold &&
        (task ? reader_.is_called(wakeup.tid, *task) : wakeup.tid != getpid()) &&
        is_new(wakeup.tid, wakeup.start, "", over)) {
        found_.push_back({wakeup.start + length,
                          fmt::format("{} {} {} for CPU {}", quote(reader_.task_name(wakeup.tid)),
                                      over ? "waited" : "has been waiting", format_duration(length),
                                      wakeup.cpu)});
    }
}

void Watch::note(const Step& step, bool over)
{
    const int tid = step.leader().tid;
    if (step.length() > step.deadline && is_new(tid, step.begin, step.scope, over)) {
        found_.push_back({step.begin, fmt::format("{} of {} missed its deadline of {}",
                                                  quote(step.scope), quote(reader_.task_name(tid)),
                                                  format_duration(step.deadline))});
    }
}

} // namespace memweir::trace
