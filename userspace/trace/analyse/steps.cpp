// SPDX-License-Identifier: GPL-2.0-only
#include "trace/analyse/steps.h"

#include "trace/analyse/analysis.h"

#include <algorithm>

namespace memweir::trace {
namespace {

constexpr std::size_t deepest = 256;
// A count or a sample tells of the time before it.  This is how long a step waits for them.
constexpr Nanoseconds horizon = 10 * millisecond;
constexpr std::size_t most_waiting = 4096;
constexpr std::size_t common_flags = 2;

std::string_view label_of(const EventType& type)
{
    const std::string_view name = type.label.empty() ? type.name : type.label;
    return type.kind == Kind::call_return ? name.substr(0, name.rfind('_')) : name;
}

double share(Nanoseconds part, Nanoseconds whole)
{
    return static_cast<double>(part) / static_cast<double>(whole);
}

} // namespace

Steps::Steps(const Reader& reader, Timeline& timeline, StepChoice choice)
    : reader_(reader), timeline_(timeline), choice_(std::move(choice)), locks_(reader)
{
    timeline.on_behind = [this](int tid, int other, Nanoseconds length) {
        if (Thread* thread = busy(tid)) {
            for (Account& step : thread->open) {
                add_to(step.behind[other].length, length);
                step.behind[other].priority = timeline_.priority_of(other);
            }
        }
    };
    // Only the outermost wait counts: the kernel takes locks of its own inside a futex call.
    locks_.on_begin = [this](const LockWait& wait) {
        if (Thread* thread = busy(wait.tid); thread != nullptr && !thread->locked) {
            thread->locked = {wait, now_, timeline_.times(wait.tid), timeline_.times(wait.owner)};
        }
    };
    locks_.on_end = [this](const LockWait& wait, int /*result*/) {
        Thread* thread = busy(wait.tid);
        if (thread != nullptr && thread->locked && thread->locked->wait.word == wait.word) {
            if (thread->locked->wait.owner == 0) {
                thread->locked->owners_times = timeline_.times(wait.owner);
            }
            thread->locked->wait = wait;
            settle_lock(wait.tid, *thread);
            thread->locked.reset();
        }
    };
}

Steps::Thread* Steps::busy(int tid)
{
    return busy_.contains(tid) ? &threads_[tid] : nullptr;
}

void Steps::take(const Event& event)
{
    now_ = event.time;
    complete(now_ - horizon);
    if (event.after_loss && event.kind() >= Kind::slice_begin) {
        // An end that was lost must not pair a begin with a later end.
        threads_.erase(event.tid);
        busy_.erase(event.tid);
    } else if (event.after_loss) {
        finder_.scheduler_events_lost();
        for (const int tid : std::set(busy_)) {
            for (Account& step : threads_[tid].open) {
                step.lossy = true;
            }
            drop(tid, scheduler_step);
            drop(tid, late_start);
        }
    }
    locks_.take(event);
    switch (event.kind()) {
    case Kind::slice_begin:
    case Kind::call:
        return enter_scope(event);
    case Kind::slice_end:
    case Kind::call_return:
        return leave_scope(event);
    case Kind::waking:
        return wake(event);
    case Kind::sched_switch:
        return switch_tasks(event);
    case Kind::fork:
        return finder_.born(event.integer("child_pid"));
    case Kind::inherit:
        return finder_.priority_inherited(event.tid, event.integer("pid"));
    case Kind::futex:
        return finder_.futex_entered(event.tid, static_cast<std::uint64_t>(event.number("op")),
                                     static_cast<std::uint64_t>(event.number("value")));
    case Kind::futex_return:
        return finder_.futex_left(event.tid);
    case Kind::exit:
        drop(event.tid, scheduler_step);
        while (Thread* thread = busy(event.tid)) {
            end(event.tid, thread->open.back().scope, false);
        }
        threads_.erase(event.tid);
        return;
    case Kind::counts:
        return add_counts(event);
    case Kind::sample:
        return add_sample(event);
    default:
        return;
    }
}

void Steps::finish()
{
    // Without the kernel's events, a scope that never ends may be the last thing in the file.
    if (!reader_.has(Kind::sched_switch)) {
        now_ = std::max(now_, reader_.moment("until"));
    }
    while (!busy_.empty()) {
        const int tid = *busy_.begin();
        end(tid, threads_[tid].open.back().scope, false);
    }
    complete(now_);
}

std::vector<const Account*> Steps::overdue(Nanoseconds time) const
{
    std::vector<const Account*> steps;
    for (const int tid : busy_) {
        for (const Account& step : threads_.at(tid).open) {
            if (time - step.begin > step.deadline) {
                steps.push_back(&step);
            }
        }
    }
    return steps;
}

void Steps::begin(int tid, std::string_view scope, Nanoseconds deadline)
{
    Thread& thread = threads_[tid];
    settle(tid, thread);
    busy_.insert(tid);
    Account& step = thread.open.emplace_back();
    step.tid = tid;
    step.scope = scope;
    step.begin = now_;
    step.deadline = deadline;
    step.times = timeline_.times(tid);
}

void Steps::end(int tid, std::string_view scope, bool finished)
{
    Thread* thread = busy(tid);
    if (thread == nullptr) {
        return;
    }
    const auto found = std::find_if(thread->open.rbegin(), thread->open.rend(),
                                    [&](const Account& step) { return step.scope == scope; });
    if (found == thread->open.rend()) {
        return;
    }
    settle(tid, *thread);
    Account step = std::move(*found);
    thread->open.erase(std::prev(found.base()));
    if (thread->open.empty()) {
        busy_.erase(tid);
        thread->locked.reset();
    }
    step.end = now_;
    step.finished = finished;
    if (!step.missed() && (!finished || step.scope == late_start)) {
        return;
    }
    step.task = reader_.task_name(tid);
    step.cpu = timeline_.cpu_of(tid);
    step.priority = timeline_.priority_of(tid);
    step.limit = timeline_.limit_of(tid);
    step.times = timeline_.times(tid) - step.times;
    if (on_end) {
        on_end(step);
    }
    if (on_complete) {
        ended_.push_back(std::move(step));
    }
}

void Steps::drop(int tid, std::string_view scope)
{
    if (Thread* thread = busy(tid)) {
        std::erase_if(thread->open, [&](const Account& step) { return step.scope == scope; });
        if (thread->open.empty()) {
            busy_.erase(tid);
            thread->locked.reset();
        }
    }
}

// Brings the thread's open accounts up to now.
void Steps::settle(int tid, Thread& thread)
{
    timeline_.settle(tid);
    settle_lock(tid, thread);
    const Nanoseconds elapsed = now_ - std::exchange(thread.scope_changed, now_);
    for (Account& step : thread.open) {
        step.inner[thread.scopes.empty() ? step.scope
                                         : std::string(label_of(*thread.scopes.back().type))] +=
            elapsed;
    }
}

void Steps::settle_lock(int tid, Thread& thread)
{
    if (!thread.locked) {
        return;
    }
    auto& [wait, since, times, owners_times] = *thread.locked;
    const TaskTimes spent = timeline_.times(tid) - times;
    for (Account& step : thread.open) {
        step.in_locks = step.in_locks + spent;
        if (now_ - since > step.longest_lock.length) {
            step.longest_lock = {now_ - since, wait, timeline_.times(wait.owner) - owners_times,
                                 timeline_.limit_of(wait.owner)};
        }
    }
    times = timeline_.times(tid);
}

void Steps::enter_scope(const Event& event)
{
    Thread& thread = threads_[event.tid];
    if (thread.scopes.size() == deepest) {
        return;
    }
    const bool timed = event.type->find("deadline_ns") != nullptr &&
                       (!choice_.task || reader_.is_called(event.tid, *choice_.task));
    if (timed) {
        const auto deadline = std::clamp<Nanoseconds>(event.number("deadline_ns"), 0, latest_time);
        if (std::none_of(thread.scopes.begin(), thread.scopes.end(),
                         [](const Scope& outer) { return outer.timed; })) {
            thread.deadline = deadline;
        }
        begin(event.tid, label_of(*event.type), deadline);
    } else {
        settle(event.tid, thread);
    }
    thread.scopes.push_back({event.type, timed});
}

void Steps::leave_scope(const Event& event)
{
    Thread& thread = threads_[event.tid];
    const std::string_view label = label_of(*event.type);
    const auto is_it = [&](const Scope& scope) { return label_of(*scope.type) == label; };
    if (std::none_of(thread.scopes.begin(), thread.scopes.end(), is_it)) {
        return;
    }
    settle(event.tid, thread);
    // Those above it were left by a jump.
    for (bool found = false; !found; thread.scopes.pop_back()) {
        const Scope& scope = thread.scopes.back();
        found = is_it(scope);
        if (scope.timed) {
            end(event.tid, label_of(*scope.type), found);
        }
    }
}

void Steps::wake(const Event& event)
{
    const int tid = event.integer("pid");
    if (choice_.deadline) {
        const bool in_interrupt =
            (peek<std::uint8_t>(event.data, common_flags) & StepFinder::interrupt_flags) != 0;
        follow_finder(tid,
                      finder_.woken(now_, tid, event.integer("prio"), event.tid, in_interrupt));
    }
    const auto known = threads_.find(tid);
    const Wakeup* wakeup = known != threads_.end() ? timeline_.wakeup_of(tid) : nullptr;
    if (wakeup == nullptr) {
        return;
    }
    Thread& thread = known->second;
    for (Account& step : thread.open) {
        const Nanoseconds slept = now_ - std::max(thread.fell_asleep, step.begin);
        if (!thread.locked && slept > step.longest_sleep.length) {
            step.longest_sleep = {slept, event.tid, wakeup->interrupt};
        }
    }
    if (thread.open.empty() && thread.deadline) {
        begin(tid, late_start, *thread.deadline);
    }
}

void Steps::switch_tasks(const Event& event)
{
    const int from = event.integer("prev_pid");
    if (Thread* thread = busy(from)) {
        thread->fell_asleep = now_;
    }
    if (choice_.deadline && from > 0) {
        follow_finder(from,
                      finder_.switched_out(now_, from, event.integer("prev_prio"),
                                           static_cast<std::uint64_t>(event.number("prev_state"))));
    }
    end(event.integer("next_pid"), late_start, true);
}

void Steps::follow_finder(int tid, const std::optional<Step>& ended)
{
    if (ended) {
        end(tid, scheduler_step, true);
    }
    const std::optional<Nanoseconds> began = finder_.under_way(tid);
    if (!began || began == now_) {
        drop(tid, scheduler_step);
    }
    if (began != now_ || !choice_.deadline) {
        return;
    }
    const bool real_time =
        timeline_.priority_of(tid) > 0 && reader_.processes().contains(reader_.process_of(tid));
    if (choice_.task ? reader_.is_called(tid, *choice_.task)
                     : real_time || reader_.info("command") == std::to_string(tid)) {
        begin(tid, scheduler_step, *choice_.deadline);
    }
}

// Visits each step that has a part in the time since `from`, with the length of that part.
template <typename Visit>
void Steps::for_overlaps(Nanoseconds from, Visit visit)
{
    for (const int tid : busy_) {
        for (Account& step : threads_[tid].open) {
            visit(step, now_ - std::max(from, step.begin), timeline_.cpu_of(tid));
        }
    }
    for (auto step = ended_.rbegin(); step != ended_.rend() && step->end > from; ++step) {
        visit(*step, step->end - std::max(from, step->begin), step->cpu);
    }
}

void Steps::add_counts(const Event& event)
{
    const Nanoseconds turn = std::max<Nanoseconds>(event.duration("turn_ns"), 1);
    // perf no longer knows the id of a thread that has exited.
    const int tid = event.tid != 0 ? event.tid : timeline_.previous(event.integer("cpu"));
    for_overlaps(now_ - turn, [&](Account& step, Nanoseconds part, int /*cpu*/) {
        if (step.tid == tid) {
            step.instructions +=
                share(part, turn) * static_cast<double>(event.number("instructions"));
            step.bytes_read += share(part, turn) * static_cast<double>(event.number("read_bytes"));
            add_to(step.counted, part);
        }
    });
}

void Steps::add_sample(const Event& event)
{
    const bool write = event.number("write") != 0;
    Nanoseconds& last =
        last_sample_.try_emplace({event.cpu, write}, reader_.first_time()).first->second;
    // A burst must not be spread over the idle time before it.
    const Nanoseconds from =
        std::min(std::max(std::exchange(last, now_), timeline_.switched(event.cpu)), now_ - 1);
    const auto bytes = static_cast<double>(std::max<std::int64_t>(event.number("bytes"), 0));
    const int payer = timeline_.payer_of(event);
    for_overlaps(from, [&](Account& step, Nanoseconds part, int cpu) {
        step.sample_bytes = std::max(step.sample_bytes, bytes);
        if (step.tid == payer) {
            step.own_bytes += step.end == 0 ? bytes : 0;
        } else if (cpu != event.cpu) {
            Traffic& traffic = step.others[{event.cpu, payer}];
            (write ? traffic.written : traffic.read) += bytes * share(part, now_ - from);
        }
    });
}

void Steps::complete(Nanoseconds until)
{
    while (!ended_.empty() && (ended_.front().end <= until || ended_.size() > most_waiting)) {
        on_complete(std::move(ended_.front()));
        ended_.pop_front();
    }
}

} // namespace memweir::trace
