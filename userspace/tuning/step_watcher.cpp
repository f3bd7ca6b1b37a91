// SPDX-License-Identifier: GPL-2.0-only
#include "tuning/step_watcher.h"

#include "base/error.h"
#include "base/machine.h"
#include "perf/event_stream.h"
#include "perf/tracepoint.h"

#include <algorithm>
#include <set>

namespace memweir {
namespace {

enum Kind : std::size_t { new_task, waking, switching, inheriting, futex_entry, futex_exit };

constexpr int lowest_real_time = 99; // as the kernel counts
constexpr std::size_t common_flags = 2, common_pid = 4;

// Held hogs switch ten thousand times a second, so the kernel is to leave them out.  Its filters
// have no escapes: a name that would need one means that we take everything.
std::string filter_for(const std::vector<std::string>& names, const std::string& prefix)
{
    std::string filter = prefix + "prio <= " + std::to_string(lowest_real_time);
    for (const std::string& name : names) {
        if (name.find_first_of("\"'\\") != std::string::npos) {
            return {};
        }
        filter.append(" || ").append(prefix).append("comm == \"" + thread_name(name) + '"');
    }
    return filter;
}

std::vector<EventStream::Source> sources_for(const std::vector<std::string>& names)
{
    std::vector<EventStream::Source> sources;
    try {
        sources = {{read_format("task/task_newtask"), ""},
                   {read_format("sched/sched_waking"), filter_for(names, "")},
                   {read_format("sched/sched_switch"), filter_for(names, "prev_")},
                   {read_format("sched/sched_pi_setprio"), ""}};
    } catch (const Error& error) {
        throw Error(error.what(), "steps need root, tracefs, and Linux 4.3 or later with its "
                                  "scheduler's tracepoints; --max-slowdown needs none of that");
    }
    try {
        Format exit = read_format("syscalls/sys_exit_futex");
        sources.push_back({read_format("syscalls/sys_enter_futex"), "val == 2 || op & 4"});
        sources.push_back({std::move(exit), ""});
    } catch (const Error&) {
        return sources; // then only priority inheritance shows a wait for a lock
    }
    return sources;
}

} // namespace

std::string thread_name(std::string_view name)
{
    return std::string(name.substr(0, 15));
}

struct StepWatcher::State {
    struct Thread {
        std::string name;
        int priority = 0;
        bool inherits = false; // it is a normal thread, whatever priority it shows
    };

    std::vector<EventStream::Source> sources;
    EventStream stream;
    ScopeSource scopes;
    StepFinder finder{};
    std::map<int, Thread> threads{};
    std::set<int> roots{};
    std::vector<ScopeEvent> scope_events{};
    Nanoseconds horizon = 0;

    State(const std::vector<std::string>& names, ScopeSource scope_source)
        : sources(sources_for(names)), stream(sources, online_cpus()),
          scopes(std::move(scope_source))
    {
    }

    SeenStep seen(const Step& step)
    {
        Thread& thread = threads[step.tid];
        SeenStep result{step, step.scope.empty() ? thread.name : ""};
        if (step.scope.empty()) {
            thread.priority = thread.inherits ? 0 : step.priority;
        }
        result.priority = thread.priority;
        return result;
    }

    std::optional<Step> take(const EventStream::Event& event)
    {
        const Format& format = sources[event.source].format;
        const auto number = [&](std::string_view name) {
            return format.at(name).number(event.raw);
        };
        const auto integer = [&](std::string_view name) { return static_cast<int>(number(name)); };
        const auto word = [&](std::string_view name) {
            return static_cast<std::uint64_t>(number(name));
        };
        const int by = peek<int>(event.raw, common_pid);
        const bool ours = threads.contains(by);
        if (event.source == new_task) {
            // A number that is given out again is no longer ours.
            threads.erase(integer("pid"));
            if (roots.erase(integer("pid")) > 0 || ours) {
                threads[integer("pid")] = {};
                finder.born(integer("pid"));
            }
        } else if (event.source == waking && threads.contains(integer("pid"))) {
            threads[integer("pid")].name = format.at("comm").text(event.raw);
            return finder.woken(
                event.time, integer("pid"), integer("prio"), by,
                (peek<std::uint8_t>(event.raw, common_flags) & StepFinder::interrupt_flags) != 0);
        } else if (event.source == switching && ours) {
            return finder.switched_out(event.time, by, integer("prev_prio"), word("prev_state"));
        } else if (event.source == inheriting) {
            if (const auto owner = threads.find(integer("pid")); owner != threads.end()) {
                owner->second.inherits |= integer("oldprio") > lowest_real_time;
            }
            finder.priority_inherited(by, integer("pid"));
        } else if (event.source == futex_entry) {
            finder.futex_entered(by, word("op"), word("val"));
        } else if (event.source == futex_exit) {
            finder.futex_left(by);
        }
        return std::nullopt;
    }

    std::optional<Step> take(const ScopeEvent& event)
    {
        if (!threads.contains(event.tid)) {
            return std::nullopt;
        }
        if (event.after_loss) {
            throw Error("the program overwrote events before they were read, so steps are missing",
                        "give memweir_trace_start() a larger ring_kib");
        }
        if (event.deadline) {
            finder.scope_began(event.time, event.tid, event.name, *event.deadline);
        }
        return event.ends ? finder.scope_ended(event.time, event.tid, event.name) : std::nullopt;
    }
};

StepWatcher::StepWatcher(const std::vector<std::string>& names, ScopeSource scopes)
    : state_(std::make_unique<State>(names, std::move(scopes)))
{
}

StepWatcher::~StepWatcher() = default;

void StepWatcher::restart()
{
    State& state = *state_;
    if (state.scopes) {
        state.scopes();
    }
    state.stream.discard();
    state.finder = {};
    state.threads.clear();
    state.roots.clear();
    state.scope_events.clear();
}

void StepWatcher::follow(int tid)
{
    state_->threads[tid] = {};
    state_->roots.insert(tid);
}

std::vector<SeenStep> StepWatcher::take(bool last)
{
    State& state = *state_;
    state.horizon = now() - (last ? 0 : millisecond);
    for (ScopeEvent& event : state.scopes ? state.scopes() : std::vector<ScopeEvent>()) {
        state.scope_events.push_back(std::move(event));
    }
    std::vector<SeenStep> steps;
    const auto note = [&](const std::optional<Step>& step) {
        if (step) {
            steps.push_back(state.seen(*step));
        }
    };
    // The scheduler's come first, as they say whose the threads are.
    for (const EventStream::Event& event : state.stream.take(state.horizon)) {
        note(state.take(event));
    }
    if (state.stream.lost()) {
        throw Error("the scheduler's events came faster than they were read, so steps are missing",
                    "leave a CPU on which memweirctl is not crowded out by real-time tasks");
    }
    std::vector<ScopeEvent> later;
    for (ScopeEvent& event : state.scope_events) {
        if (event.time <= state.horizon) {
            note(state.take(event));
        } else {
            later.push_back(std::move(event));
        }
    }
    state.scope_events = std::move(later);
    return steps;
}

std::vector<SeenStep> StepWatcher::unfinished() const
{
    std::vector<SeenStep> steps;
    for (const Step& step : state_->finder.unfinished(state_->horizon)) {
        steps.push_back(state_->seen(step));
    }
    return steps;
}

} // namespace memweir
