// SPDX-License-Identifier: GPL-2.0-only
#include "perf/step.h"

#include <algorithm>
#include <utility>

namespace memweir {
namespace {

// sched_switch's prev_state
constexpr std::uint64_t state_interruptible = 0x01;
constexpr std::uint64_t state_stopped = 0x0c;
constexpr std::uint64_t state_dead = 0x70;
constexpr std::uint64_t state_any_sleep = 0xff;

constexpr std::size_t deepest_scope = 256;

int real_time_priority(int kernel_prio)
{
    return kernel_prio < 0 ? Step::sched_deadline : std::max(99 - kernel_prio, 0);
}

} // namespace

std::optional<Step> StepFinder::woken(Nanoseconds time, int pid, int prio, int by,
                                      bool in_interrupt)
{
    Thread& thread = threads_[pid];
    const bool was_asleep = std::exchange(thread.asleep, false);
    const bool for_lock = std::exchange(thread.lock_owner, 0) != 0 || thread.in_lock_call;
    const bool overran = !was_asleep && !for_lock && in_interrupt && by == pid;
    if (thread.state != Thread::State::between_steps && !overran) {
        return std::nullopt;
    }
    std::optional<Step> ended;
    if (thread.state == Thread::State::in_step) {
        ended = Step{pid, thread.begin, time, thread.priority, {}, 0};
    }
    // A new thread that another one wakes has most likely been told to start up.
    const bool starts_up = std::exchange(thread.newborn, false) && !in_interrupt;
    thread.state = starts_up ? Thread::State::starting : Thread::State::in_step;
    thread.begin = time;
    thread.priority = real_time_priority(prio);
    return ended;
}

std::optional<Step> StepFinder::switched_out(Nanoseconds time, int prev_pid, int prev_prio,
                                             std::uint64_t prev_state)
{
    if ((prev_state & (state_dead | state_stopped)) != 0) {
        threads_.erase(prev_pid);
        if ((prev_state & state_dead) != 0) {
            scopes_.erase(prev_pid);
        }
        return std::nullopt;
    }
    const auto [place, is_new] = threads_.try_emplace(prev_pid);
    Thread& thread = place->second;
    if (is_new) {
        thread.state = Thread::State::starting; // we missed its wake-up
    }
    thread.asleep = (prev_state & state_any_sleep) != 0;
    if (prev_state != state_interruptible || thread.in_lock_call || thread.lock_owner != 0 ||
        std::exchange(thread.state, Thread::State::between_steps) != Thread::State::in_step) {
        return std::nullopt;
    }
    // The lower of the two, as either may be inherited.
    return Step{prev_pid, thread.begin,
                time,     std::min(thread.priority, real_time_priority(prev_prio)),
                {},       0};
}

void StepFinder::born(int pid)
{
    threads_[pid] = {.state = Thread::State::starting, .newborn = true, .asleep = false};
}

void StepFinder::priority_inherited(int by, int pid)
{
    if (by != pid) {
        if (const auto waiter = threads_.find(by); waiter != threads_.end()) {
            waiter->second.lock_owner = pid;
        }
        return;
    }
    // The owner lets go.  A waiter that was still spinning gets no wake-up.
    for (auto& [tid, thread] : threads_) {
        if (thread.lock_owner == pid && !thread.asleep) {
            thread.lock_owner = 0;
        }
    }
}

void StepFinder::futex_entered(int by, std::uint64_t op, std::uint64_t val)
{
    // FUTEX_LOCK_PI and _PI2; and FUTEX_WAIT for 2, which is a contended mutex in the C library.
    // Its condition variables and semaphores use other operations.
    const std::uint64_t command = op & 0x7f;
    if (const auto thread = threads_.find(by); thread != threads_.end()) {
        thread->second.in_lock_call = command == 6 || command == 13 || (command == 0 && val == 2);
    }
}

void StepFinder::futex_left(int by)
{
    if (const auto thread = threads_.find(by); thread != threads_.end()) {
        thread->second.in_lock_call = false;
        thread->second.lock_owner = 0;
    }
}

void StepFinder::scope_began(Nanoseconds time, int tid, std::string_view name, Nanoseconds deadline)
{
    if (std::vector<Step>& open = scopes_[tid]; open.size() < deepest_scope) {
        open.push_back({tid, time, time, 0, std::string(name), deadline});
    }
}

std::optional<Step> StepFinder::scope_ended(Nanoseconds time, int tid, std::string_view name)
{
    std::vector<Step>& open = scopes_[tid];
    const auto scope = std::find_if(open.rbegin(), open.rend(),
                                    [&](const Step& step) { return step.scope == name; });
    if (scope == open.rend()) {
        return std::nullopt;
    }
    Step step = std::move(*scope);
    step.end = time;
    open.erase(std::prev(scope.base()), open.end());
    return step;
}

std::optional<Nanoseconds> StepFinder::under_way(int tid) const
{
    const auto thread = threads_.find(tid);
    return thread != threads_.end() && thread->second.state == Thread::State::in_step
               ? std::optional(thread->second.begin)
               : std::nullopt;
}

std::vector<Step> StepFinder::unfinished(Nanoseconds time) const
{
    std::vector<Step> steps;
    for (const auto& [tid, thread] : threads_) {
        if (thread.state == Thread::State::in_step) {
            steps.push_back({tid, thread.begin, time, thread.priority, {}, 0});
        }
    }
    for (const auto& [tid, open] : scopes_) {
        for (const Step& scope : open) {
            steps.emplace_back(scope).end = time;
        }
    }
    return steps;
}

} // namespace memweir
