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

double share(Nanoseconds part, Nanoseconds whole)
{
    return static_cast<double>(part) / static_cast<double>(whole);
}

} // namespace

Steps::Steps(const Reader& reader, Timeline& timeline, std::vector<Step> steps)
    : reader_(reader), timeline_(timeline), steps_(std::move(steps)), locks_(reader)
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
    while (begun_ < steps_.size() && steps_[begun_].begin <= now_) {
        begin(steps_[begun_++]);
    }
    if (event.after_loss && event.kind() >= Kind::slice_begin) {
        threads_[event.tid].scopes.clear();
    } else if (event.after_loss) {
        for (const int tid : busy_) {
            for (Account& step : threads_[tid].open) {
                step.lossy = true;
            }
        }
    }
    locks_.take(event);
    follow(event);
    end_due();
}

void Steps::follow(const Event& event)
{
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
        if (Thread* thread = busy(event.integer("prev_pid"))) {
            thread->fell_asleep = now_;
        }
        return;
    case Kind::exit:
        return threads_[event.tid].scopes.clear();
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
    for (const Step& step : steps_) {
        now_ = std::max(now_, step.end);
    }
    end_due();
    complete(now_);
}

void Steps::begin(const Step& found)
{
    const int tid = found.leader().tid;
    Thread& thread = threads_[tid];
    settle(tid, thread);
    busy_.insert(tid);
    Account& step = thread.open.emplace_back();
    step.tid = tid;
    step.scope = found.scope;
    step.begin = found.begin;
    step.end = found.end;
    step.deadline = found.deadline;
    step.finished = found.finished;
    step.times = timeline_.times(tid);
    // A release is no event, and the thread sleeps on until the first that follows it.
    step.times.sleeping -= now_ - found.begin;
}

void Steps::end_due()
{
    const auto is_due = [&](const Account& step) { return step.end <= now_; };
    for (auto place = busy_.begin(); place != busy_.end();) {
        const int tid = *place;
        Thread& thread = threads_[tid];
        if (std::ranges::any_of(thread.open, is_due)) {
            settle(tid, thread);
        }
        for (Account& step : thread.open) {
            if (is_due(step)) {
                step.task = reader_.task_name(tid);
                step.cpu = timeline_.cpu_of(tid);
                step.priority = timeline_.priority_of(tid);
                step.limit = timeline_.limit_of(tid);
                step.times = timeline_.times(tid) - step.times;
                ended_.push_back(step);
            }
        }
        std::erase_if(thread.open, is_due);
        if (thread.open.empty()) {
            thread.locked.reset();
        }
        place = thread.open.empty() ? busy_.erase(place) : std::next(place);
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
                                         : std::string(label_of(*thread.scopes.back()))] += elapsed;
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
    if (thread.scopes.size() < deepest) {
        settle(event.tid, thread);
        thread.scopes.push_back(event.type);
    }
}

// Those above it were left by a jump.
void Steps::leave_scope(const Event& event)
{
    Thread& thread = threads_[event.tid];
    const auto found = std::find_if(thread.scopes.rbegin(), thread.scopes.rend(), [&](auto* type) {
        return label_of(*type) == label_of(*event.type);
    });
    if (found != thread.scopes.rend()) {
        settle(event.tid, thread);
        thread.scopes.erase(std::prev(found.base()), thread.scopes.end());
    }
}

void Steps::wake(const Event& event)
{
    const int tid = event.integer("pid");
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
            step.own_bytes += step.end >= now_ ? bytes : 0;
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
