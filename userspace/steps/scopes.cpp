// SPDX-License-Identifier: GPL-2.0-only
#include "steps/scopes.h"

#include <algorithm>
#include <utility>

namespace memweir {
namespace {

constexpr std::size_t deepest_scope = 256;

Step cut_at(Step step, Nanoseconds time)
{
    step.end = std::max(step.begin, time);
    step.finished = false;
    return step;
}

} // namespace

std::optional<Step> Scopes::Thread::unreached(Nanoseconds time) const
{
    if (!last || !release || !active) {
        return std::nullopt;
    }
    Step step = *last;
    step.begin = *release;
    return cut_at(step, time);
}

void Scopes::take(const mw_act& act, const mw_turn& turn)
{
    if (act.kind == MW_ACT_ALL_LOST) {
        for (auto& [tid, each] : threads_) {
            each.release.reset();
        }
        return;
    }
    Thread& thread = threads_[act.who.tid];
    thread.active = act.kind == MW_ACT_WAKES;
    if (act.kind == MW_ACT_GOES && thread.open.empty()) {
        threads_.erase(act.who.tid);
    } else if (act.kind == MW_ACT_GOES) {
        // A scope of one that is only stopped goes on.
        thread = {.open = std::move(thread.open), .gone = act.time_ns};
    } else if (thread.active) {
        thread.gone.reset();
    }
    if (turn.begins) {
        thread.period = turn.period_ns;
        // A loop that never sleeps may have done so in its start-up.
        thread.release = turn.as_usual && thread.open.empty() ? std::optional(act.wake.release_ns)
                                                              : std::nullopt;
    }
}

void Scopes::begin(Nanoseconds time, const StepThread& who, std::string name, Nanoseconds deadline)
{
    Thread& thread = threads_[who.tid];
    const std::optional<Nanoseconds> release = std::exchange(thread.release, std::nullopt);
    if (thread.open.size() < deepest_scope) {
        thread.open.push_back({.begin = release.value_or(time),
                               .members = {{who, 0, true}},
                               .period = thread.period,
                               .scope = std::move(name),
                               .deadline = deadline});
    }
    if (release && thread.open.size() == 1) {
        thread.last = thread.open.back();
    }
}

// Those inside it were left by a jump.
void Scopes::end(Nanoseconds time, int tid, std::string_view name)
{
    std::vector<Step>& open = threads_[tid].open;
    if (std::ranges::count(open, name, &Step::scope) == 0) {
        return;
    }
    for (bool found = false; !found; open.pop_back()) {
        found = open.back().scope == name;
        open.back().end = time;
        open.back().finished = found;
        out_(std::move(open.back()));
    }
}

void Scopes::lose(int tid)
{
    threads_[tid].open.clear();
    threads_[tid].release.reset();
}

void Scopes::got_last_cpu(Nanoseconds time, int tid)
{
    if (auto step = threads_[tid].unreached(time); step && step->length() > 0) {
        out_(std::move(*step));
    }
}

std::vector<Step> Scopes::under_way(Nanoseconds time) const
{
    std::vector<Step> steps;
    for (const auto& [tid, thread] : threads_) {
        for (const Step& step : thread.open) {
            steps.push_back(cut_at(step, thread.gone.value_or(time)));
        }
        if (auto step = thread.unreached(time)) {
            steps.push_back(std::move(*step));
        }
    }
    return steps;
}

} // namespace memweir
