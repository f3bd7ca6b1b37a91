// SPDX-License-Identifier: GPL-2.0-only
#include "steps/finder.h"

#include <algorithm>
#include <utility>

namespace memweir {
namespace {

using Source = Wake::Source;

constexpr std::size_t lesson = 64; // wake-ups
constexpr std::size_t most_pending = 1 << 18;
constexpr std::size_t deepest_scope = 256;

} // namespace

StepFinder::StepFinder(const std::vector<Aim>& aims, Nanoseconds patience,
                       std::function<void(Step&&)> out)
    : aims_(aims), patience_(patience), out_(std::move(out)),
      wakes_([this](Act&& act) { queue(std::move(act)); })
{
    for (const Aim& aim : aims) {
        chains_.emplace_back(aim, [this, number = chains_.size()](Step&& step) {
            step.aim = number;
            out_(std::move(step));
        });
    }
}

void StepFinder::scope_began(Nanoseconds time, int tid, std::string_view name, Nanoseconds deadline)
{
    queue({Act::Kind::begins_scope, time, wakes_.thread(tid), {}, 0, std::string(name), deadline});
}

void StepFinder::scope_ended(Nanoseconds time, int tid, std::string_view name)
{
    queue({Act::Kind::ends_scope, time, wakes_.thread(tid), {}, 0, std::string(name)});
}

void StepFinder::events_lost(Nanoseconds time)
{
    wakes_.forget();
    queue({Act::Kind::all_lost, time});
}

void StepFinder::scopes_lost(Nanoseconds time, int tid)
{
    queue({Act::Kind::loses_scopes, time, wakes_.thread(tid)});
}

// A stretch of trouble, such as long waits for a lock, is not to change what it waits for.
void StepFinder::learn(Pupil& pupil, const Wake& wake)
{
    pupil.wakes.push_back(wake);
    if (pupil.wakes.size() < lesson) {
        return;
    }
    std::optional<Habit> habit = learn_habit(pupil.wakes);
    if (!pupil.learnt || !pupil.habit ||
        (habit && habit->source == pupil.habit->source && habit->period > 0 &&
         (habit->anchor || !pupil.habit->anchor))) {
        pupil.habit = std::move(habit);
    }
    pupil.wakes.clear();
    pupil.learnt = true;
}

void StepFinder::queue(Act&& act)
{
    const Nanoseconds time = act.time;
    std::shared_ptr<Pupil> pupil;
    if (act.kind == Act::Kind::wakes) {
        std::shared_ptr<Pupil>& known = pupils_[act.thread.tid];
        pupil = known = known ? known : std::make_shared<Pupil>();
        pupil->matters =
            pupil->matters || act.thread.priority > 0 ||
            std::ranges::any_of(aims_, [&](const Aim& aim) { return aim.first(act.thread); });
        learn(*pupil, act.wake);
    } else if (act.kind == Act::Kind::is_gone) {
        if (const auto gone = pupils_.extract(act.thread.tid)) {
            gone.mapped()->matters = false; // there is no more to wait for
        }
    }
    pending_.push_back({std::move(act), std::move(pupil)});
    judge_until(time - patience_);
}

// And beyond, as far as the habits are known.
void StepFinder::judge_until(Nanoseconds time)
{
    for (; !pending_.empty(); pending_.pop_front()) {
        const auto& [act, pupil] = pending_.front();
        if (pupil && pupil->matters && !pupil->learnt && act.time > time &&
            pending_.size() < most_pending) {
            return;
        }
        judge(act, pupil.get());
    }
}

Turn StepFinder::turn_of(const Wake& wake, const std::optional<Habit>& habit, const Thread& thread)
{
    using Doubt = Turn::Doubt;
    if (!habit) {
        // Its only wake-up may as well be the signal to start up.
        const bool begins = wake.caller == 0 || (wake.source == Source::call && !thread.last_begin);
        return {.begins = begins, .doubt = wake.caller != 0 ? Doubt::after_wait : Doubt::none};
    }
    Turn turn{habit->begins(wake, thread.last_begin),
              habit->source != Source::call,
              Doubt::none,
              habit->period,
              habit->unclear,
              habit->callers.size() > 1};
    const bool as_usual = wake.source == habit->source &&
                          (!habit->anchor || habit->is_on_time(wake, thread.last_begin));
    if (turn.begins ? !as_usual : habit->is_strange(wake)) {
        turn.doubt = wake.source == Source::timer ? Doubt::after_sleep : Doubt::after_wait;
    }
    return turn;
}

void StepFinder::judge(const Act& act, Pupil* pupil)
{
    Thread& thread = threads_[act.thread.tid];
    switch (act.kind) {
    case Act::Kind::wakes: {
        if (!pupil->learnt && pupil->studied != pupil->wakes.size() &&
            (pupil->studied < 8 || pupil->wakes.size() >= pupil->studied + 8)) {
            pupil->habit = learn_habit(pupil->wakes);
            pupil->studied = pupil->wakes.size();
        }
        const Turn turn = turn_of(act.wake, pupil->habit, thread);
        thread.active = true;
        thread.gone.reset();
        if (turn.begins) {
            thread.last_begin = act.wake;
            thread.period = turn.period;
            // A loop that never sleeps may have done so in its start-up.
            const bool as_usual = pupil->habit && turn.doubt == Turn::Doubt::none &&
                                  thread.scopes.empty() &&
                                  (pupil->learnt || pupil->studied > (turn.period > 0 ? 2U : 4U));
            thread.release = as_usual ? std::optional(act.wake.release) : std::nullopt;
        }
        std::ranges::for_each(chains_, [&](Chains& chains) { chains.wake(act, turn); });
        return;
    }
    case Act::Kind::rests:
        thread.active = false;
        std::ranges::for_each(chains_, [&](Chains& chains) { chains.rest(act); });
        return;
    case Act::Kind::is_gone:
        std::ranges::for_each(chains_, [&](Chains& chains) { chains.end(act.thread.tid); });
        // What follows its last wake-up is its exit, but the wait for a CPU is not.
        if (thread.last_scope && thread.release && thread.active && act.until > *thread.release) {
            Step starved = *thread.last_scope;
            starved.begin = *thread.release;
            starved.end = act.until;
            starved.finished = false;
            out_(std::move(starved));
        }
        // A scope of one that is only stopped goes on.
        thread = {.scopes = std::move(thread.scopes), .gone = act.time};
        if (thread.scopes.empty()) {
            threads_.erase(act.thread.tid);
        }
        return;
    case Act::Kind::begins_scope:
        return begin_scope(act, thread);
    case Act::Kind::ends_scope:
        return end_scope(act, thread);
    case Act::Kind::loses_scopes:
        thread.scopes.clear();
        thread.release.reset();
        return;
    case Act::Kind::all_lost:
        std::ranges::for_each(chains_, &Chains::forget);
        for (auto& [tid, each] : threads_) {
            each.release.reset();
        }
        return;
    }
}

// The first scope after a release begins there.
void StepFinder::begin_scope(const Act& act, Thread& thread)
{
    const std::optional<Nanoseconds> release = std::exchange(thread.release, std::nullopt);
    if (thread.scopes.size() < deepest_scope) {
        thread.scopes.push_back({.begin = release.value_or(act.time),
                                 .members = {{act.thread, 0, true}},
                                 .period = thread.period,
                                 .scope = act.scope,
                                 .deadline = act.deadline});
    }
    if (release && thread.scopes.size() == 1) {
        thread.last_scope = thread.scopes.back();
    }
}

// Those inside it were left by a jump.
void StepFinder::end_scope(const Act& act, Thread& thread)
{
    std::vector<Step>& open = thread.scopes;
    if (std::ranges::count(open, act.scope, &Step::scope) == 0) {
        return;
    }
    for (bool found = false; !found; open.pop_back()) {
        found = open.back().scope == act.scope;
        open.back().end = act.time;
        open.back().finished = found;
        out_(std::move(open.back()));
    }
}

// A thread that has not even got to its scope since its release is in that step too.
void StepFinder::add_scopes(std::vector<Step>& steps, const Thread& thread, Nanoseconds time)
{
    const std::size_t first = steps.size();
    steps.insert(steps.end(), thread.scopes.begin(), thread.scopes.end());
    if (thread.last_scope && thread.release && thread.active) {
        steps.emplace_back(*thread.last_scope).begin = *thread.release;
    }
    for (std::size_t i = first; i < steps.size(); i++) {
        steps[i].end = std::max(steps[i].begin, thread.gone.value_or(time));
        steps[i].finished = false;
    }
}

std::vector<Step> StepFinder::under_way(Nanoseconds time) const
{
    std::vector<Step> steps;
    for (std::size_t aim = 0; aim < chains_.size(); aim++) {
        for (Step& step : chains_[aim].under_way(time)) {
            steps.emplace_back(std::move(step)).aim = aim;
        }
    }
    for (const auto& [tid, thread] : threads_) {
        add_scopes(steps, thread, time);
    }
    return steps;
}

void StepFinder::finish(Nanoseconds time)
{
    judge_until(INT64_MAX);
    for (Step& step : under_way(time)) {
        out_(std::move(step));
    }
}

} // namespace memweir
