// SPDX-License-Identifier: GPL-2.0-only
#include "steps/chains.h"

#include <algorithm>
#include <utility>

namespace memweir {
namespace {

using Doubt = Turn::Doubt;

// A member that is seldom called gives up its seat after this long.
constexpr Nanoseconds longest_wait = second;
constexpr std::size_t most_members = 64;

} // namespace

bool Chains::counts(const StepThread& thread, const Open& open) const
{
    return aim_.last ? aim_.last(thread)
                     : thread.tid == open.step.leader().tid || (thread.priority > 0 && !open.alone);
}

// A member that is still at work may be doing that of the steps since, so it counts for them too.
void Chains::extend(Open* open, Nanoseconds time)
{
    for (; open != nullptr && open->step.begin < time; open = open->next) {
        open->step.end = std::max(open->step.end, time);
    }
}

void Chains::join(const Act& act, Open& open)
{
    const bool does_count = counts(act.thread, open);
    open.seats++;
    leave(act.thread.tid);
    seats_[act.thread.tid] = {&open, does_count};
    std::vector<Member>& members = open.step.members;
    if (std::ranges::count(members, act.thread.tid, &Member::tid) == 0 &&
        (members.size() < most_members || does_count)) {
        members.push_back({act.thread, act.wake.caller, does_count});
    }
}

void Chains::lead(const Act& act, const Turn& turn)
{
    const int tid = act.thread.tid;
    leave(tid);
    std::deque<Open>& steps = open_[tid];
    Open* const before = steps.empty() ? nullptr : &steps.back();
    Open& open = steps.emplace_back();
    if (before != nullptr) {
        before->next = &open;
    }
    open.step = {0, act.wake.release, 0, {{act.thread, 0, true}}, turn.period, turn.unclear};
    open.step.by_interrupt = act.wake.source == Wake::Source::interrupt;
    open.alone = aim_.named && act.wake.caller != 0;
    open.void_at_exit = turn.doubt != Doubt::none;
    join(act, open);
    seats_[tid].by_timer = act.wake.source == Wake::Source::timer;
    give_out(tid, act.time);
}

void Chains::go_on(const Act& act, const Turn& turn, Open* callers)
{
    const auto found = seats_.find(act.thread.tid);
    if (found == seats_.end()) {
        // A server with a timer of its own passes a request on.  A real-time loop only had a lock.
        if (callers != nullptr && !(turn.self_led && act.thread.priority > 0)) {
            join(act, *callers);
        }
        return;
    }
    Seat& seat = found->second;
    const int leader = seat.open->step.leader().tid;
    if (!seat.counts && callers != nullptr && callers != seat.open && leader != act.thread.tid &&
        callers->step.leader().tid == leader) {
        join(act, *callers);
        return;
    }
    // A wait that a sleep follows was not for the end of the program.
    if (turn.doubt == Doubt::after_sleep && seat.doubt == Doubt::after_wait) {
        extend(seat.open, seat.doubtful_end);
    }
    seat.doubt = std::max(seat.doubt, turn.doubt);
    seat.active = true;
}

void Chains::wake(const Act& act, const Turn& turn)
{
    const int tid = act.thread.tid;
    const auto caller = seats_.find(act.wake.caller);
    Open* callers = caller != seats_.end() ? caller->second.open : nullptr;
    const auto seat = seats_.find(tid);
    const bool may_be_a_lock = turn.many_callers && callers == nullptr && act.wake.caller != 0 &&
                               seat != seats_.end() && seat->second.open->step.leader().tid != tid;
    if (!turn.begins || may_be_a_lock ||
        (callers != nullptr && callers->step.leader().tid == tid)) {
        go_on(act, turn, callers);
    } else {
        if (seat != seats_.end()) {
            extend(seat->second.open, seat->second.doubtful_end);
            seat->second.open->void_at_exit &= seat->second.open->step.leader().tid != tid;
        }
        if ((callers == nullptr || aim_.named) && aim_.first(act.thread)) {
            lead(act, turn);
            return;
        }
        callers != nullptr ? join(act, *callers) : leave(tid);
    }
    const auto now_at = seats_.find(tid);
    if (now_at != seats_.end() && now_at->second.counts && now_at->second.open == callers) {
        std::vector<Member>& members = callers->step.members;
        auto member = std::ranges::find(members, act.wake.caller, &Member::tid);
        for (; member != members.end() && !member->awaited;
             member = std::ranges::find(members, member->caller, &Member::tid)) {
            member->awaited = true;
        }
    }
}

void Chains::rest(const Act& act)
{
    const auto found = seats_.find(act.thread.tid);
    if (found == seats_.end()) {
        return;
    }
    Seat& seat = found->second;
    seat.active = false;
    seat.until = act.until;
    if (seat.counts && seat.doubt == Doubt::none) {
        extend(seat.open, act.time);
    } else if (seat.counts) {
        seat.doubtful_end = act.time;
    }
}

void Chains::leave(int tid)
{
    if (const auto seat = seats_.extract(tid)) {
        seat.mapped().open->seats--;
    }
}

void Chains::end(int tid)
{
    leave(tid);
    // Also those of leaders that have ended before their members.
    for (auto steps = open_.begin(); steps != open_.end();) {
        give_out((steps++)->first, 0);
    }
}

void Chains::give_out(int leader, Nanoseconds now)
{
    const auto found = open_.find(leader);
    if (found == open_.end()) {
        return;
    }
    std::deque<Open>& steps = found->second;
    for (; !steps.empty(); steps.pop_front()) {
        Open& open = steps.front();
        if (open.seats > 0 && open.next != nullptr && now - open.step.begin > longest_wait) {
            std::erase_if(seats_, [&](const auto& entry) {
                const Seat& seat = entry.second;
                const bool gives_up = seat.open == &open && !(seat.counts && seat.active);
                if (gives_up) {
                    extend(&open, seat.doubtful_end);
                    open.seats--;
                }
                return gives_up;
            });
        }
        if (open.seats > 0) {
            return;
        }
        if (open.step.end > 0 && !open.void_at_exit) {
            out_(std::move(open.step));
        }
    }
    open_.erase(found);
}

void Chains::forget()
{
    seats_.clear();
    for (auto& [leader, steps] : std::exchange(open_, {})) {
        // The last may have gone on unseen.
        for (Open& open : steps) {
            if (open.next != nullptr && open.step.end > 0) {
                out_(std::move(open.step));
            }
        }
    }
}

// A leader that is not back at its timer when the next period is over has not done either.
std::optional<Nanoseconds> Chains::busy_until(int tid, const Seat& seat, Nanoseconds time)
{
    const Step& step = seat.open->step;
    const bool stuck = tid == step.leader().tid && seat.by_timer && step.period > 0 &&
                       time - std::max(step.begin + step.period, seat.until) > step.period;
    return seat.counts && (seat.active || stuck) ? std::optional(time) : std::nullopt;
}

std::vector<Step> Chains::under_way(Nanoseconds time) const
{
    std::map<const Open*, std::pair<Nanoseconds, bool>> ends;
    for (const auto& [tid, seat] : seats_) {
        const auto busy = busy_until(tid, seat, time);
        auto& [end, unfinished] = ends[seat.open];
        end = std::max(end, busy.value_or(seat.doubtful_end));
        unfinished |= busy.has_value();
    }
    std::vector<Step> all;
    for (const auto& [leader, steps] : open_) {
        Nanoseconds end = 0;
        bool unfinished = false;
        for (const Open& open : steps) {
            end = std::max(end, ends[&open].first);
            unfinished |= ends[&open].second;
            const bool has_exited = open.void_at_exit && !seats_.contains(leader);
            if (std::max(end, open.step.end) > open.step.begin && !has_exited) {
                all.push_back(open.step);
                all.back().end = std::max(end, open.step.end);
                all.back().finished = !unfinished;
            }
        }
    }
    return all;
}

} // namespace memweir
