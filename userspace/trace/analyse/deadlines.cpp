// SPDX-License-Identifier: GPL-2.0-only
#include "trace/record/recording.h"

#include <algorithm>

namespace memweir::app {
namespace {

using trace::Cell;
using trace::Kind;
using trace::time_cell;

constexpr std::size_t most_listed = 10000;
constexpr std::size_t deepest = 256;

class Deadlines : public trace::Analysis {
public:
    explicit Deadlines(const trace::Reader& reader)
        : reader_(reader), scheduler_known_(reader.has(Kind::sched_switch))
    {
    }

    void take(const trace::Event& event, trace::Timeline& timeline) override
    {
        if (event.cpu != trace::no_cpu || event.type->system != "app") {
            return;
        }
        std::vector<Scope>& open = open_[event.tid];
        // An end that was lost must not pair a begin with a later end.
        if (event.after_loss) {
            open.clear();
        }
        if (event.kind() == Kind::slice_begin && open.size() < deepest) {
            const bool timed = event.type->find("deadline_ns") != nullptr;
            const Nanoseconds deadline =
                std::clamp<Nanoseconds>(event.number("deadline_ns"), 0, trace::latest_time);
            open.push_back(
                {event.type, event.time, timed ? deadline : -1, timeline.times(event.tid)});
        } else if (event.kind() == Kind::slice_end) {
            const auto scope = std::find_if(open.rbegin(), open.rend(), [&](const Scope& each) {
                return each.type->label == event.type->label;
            });
            if (scope != open.rend()) {
                close(*scope, event, timeline);
                open.erase(std::prev(scope.base()), open.end());
            }
        }
    }

    void report(trace::Sheets& sheets, trace::Timeline& /*timeline*/) override
    {
        trace::Sheet& totals =
            sheets.add("deadlines", "Scopes with a deadline",
                       "scope:SCOPE, count:>COUNT, missed:>MISSED, mean_ns:>MEAN, max_ns:>MAX");
        for (const auto& [name, total] : totals_) {
            totals.add({name, total.lengths.count, total.missed, time_cell(total.lengths.mean()),
                        time_cell(total.lengths.most)});
        }
        trace::Sheet& misses = sheets.add(
            "misses",
            scheduler_known_ ? "Missed deadlines"
                             : "Missed deadlines (record the scheduler's events to see why)",
            "time_ns:>BEGAN, task:TASK, scope:SCOPE, deadline_ns:>DEADLINE, took_ns:>TOOK, "
            "running_ns:>RUNNING, held_ns:>HELD, preempted_ns:>PREEMPTED, sleeping_ns:>SLEEPING, "
            "cause:CAUSE");
        for (const auto& [late, row] : misses_) {
            misses.add(row);
        }
    }

private:
    struct Scope {
        const trace::EventType* type;
        Nanoseconds start;
        Nanoseconds deadline; // negative for none
        trace::TaskTimes times;
    };
    struct Total {
        trace::Summary lengths;
        std::int64_t missed = 0;
    };

    // The longest wait, unless the work alone was too long.
    static const char* cause(const trace::TaskTimes& spent, Nanoseconds deadline)
    {
        const Nanoseconds longest = std::max({spent.held, spent.preempted, spent.sleeping});
        return spent.running > deadline || longest == 0 ? "running"
               : longest == spent.held                  ? "held by memweir"
               : longest == spent.preempted             ? "preempted"
                                                        : "sleeping";
    }

    void close(const Scope& scope, const trace::Event& end, trace::Timeline& timeline)
    {
        if (scope.deadline < 0) {
            return;
        }
        const Nanoseconds took = end.time - scope.start;
        Total& total = totals_[scope.type->label];
        total.lengths.add(took);
        if (took <= scope.deadline) {
            return;
        }
        ++total.missed;
        std::vector<Cell> row{trace::moment_cell(scope.start), trace::name_task(reader_, end.tid),
                              scope.type->label, time_cell(scope.deadline), time_cell(took)};
        if (scheduler_known_) {
            const trace::TaskTimes spent = timeline.times(end.tid) - scope.times;
            row.insert(row.end(),
                       {time_cell(spent.running), time_cell(spent.held), time_cell(spent.preempted),
                        time_cell(spent.sleeping), cause(spent, scope.deadline)});
        }
        row.resize(10);
        misses_.emplace(took - scope.deadline, std::move(row));
        if (misses_.size() > most_listed) {
            misses_.erase(std::prev(misses_.end()));
        }
    }

    const trace::Reader& reader_;
    bool scheduler_known_;
    std::map<int, std::vector<Scope>> open_;
    std::map<std::string, Total> totals_;
    std::multimap<Nanoseconds, std::vector<Cell>, std::greater<>> misses_; // by overrun
};

} // namespace

std::unique_ptr<trace::Analysis> analyse_deadlines(const trace::Reader& reader)
{
    return std::make_unique<Deadlines>(reader);
}

} // namespace memweir::app
