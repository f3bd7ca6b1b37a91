// SPDX-License-Identifier: GPL-2.0-only
#include "steps/wakes.h"

#include <algorithm>
#include <utility>

namespace memweir {
namespace {

using Source = Wake::Source;

// sched_switch's prev_state
constexpr std::int64_t state_interruptible = 0x01;
constexpr std::int64_t state_stopped_or_dead = 0x7c;
constexpr std::int64_t state_any_sleep = 0xff;

constexpr std::size_t common_flags = 2;
constexpr unsigned in_hard_interrupt = 0x08;
constexpr unsigned in_soft_interrupt = 0x10;
constexpr std::int64_t timer_is_relative = 0x01;
constexpr std::int64_t lowest_real_time = 99; // as the kernel counts

// No event marks the end of these, so what follows this soon is taken to be their work.
constexpr Nanoseconds timer_reach = 20 * microsecond;
constexpr Nanoseconds device_reach = 200 * microsecond;

constexpr std::size_t most_callers = 8;
constexpr std::size_t most_timers = 1 << 16;
// Leaves room to add a few.
constexpr Nanoseconds latest_expiry = Nanoseconds{1} << 61;

// They pass wake-ups on, and their work is no program's.  No event tells them but by name.
bool is_kernel_thread(std::string_view name)
{
    constexpr std::string_view prefixes[] = {"irq/",     "irq_work/",  "ktimers/", "ksoftirqd/",
                                             "kworker/", "migration/", "memweir/", "rcuc/",
                                             "rcub/",    "rcuo",       "rcu_",     "idle_inject/"};
    return std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

} // namespace

// The fields are those that bind() lists, in its order.  A missing one is 0.
struct Wakes::Reading : KernelEvent {
    const std::vector<const Field*>& fields;

    [[nodiscard]] std::int64_t operator[](std::size_t i) const
    {
        return fields[i] != nullptr ? fields[i]->number(raw) : 0;
    }
    [[nodiscard]] int integer(std::size_t i) const { return static_cast<int>((*this)[i]); }
    [[nodiscard]] std::uint64_t address(std::size_t i) const
    {
        return static_cast<std::uint64_t>((*this)[i]);
    }
    [[nodiscard]] Nanoseconds moment(std::size_t i) const
    {
        return std::clamp<Nanoseconds>((*this)[i], 0, latest_expiry);
    }
    [[nodiscard]] std::string_view text(std::size_t i) const
    {
        return fields[i] != nullptr ? fields[i]->text(raw) : "";
    }
    [[nodiscard]] bool is_in(unsigned contexts) const
    {
        return (peek<std::uint8_t>(raw, common_flags) & contexts) != 0;
    }
};

Wakes::Binding Wakes::bind(const Format& format)
{
    static const std::map<std::string_view, std::pair<Handler, std::vector<std::string_view>>>
        known = {
            {"sched_waking", {&Wakes::woken, {"pid", "comm", "prio"}}},
            {"sched_switch",
             {&Wakes::switched, {"prev_pid", "prev_comm", "prev_prio", "prev_state", "next_pid"}}},
            {"sched_process_exit", {&Wakes::exited, {}}},
            {"sched_pi_setprio", {&Wakes::inherited, {"pid", "oldprio", "newprio"}}},
            {"hrtimer_start", {&Wakes::timer_set, {"hrtimer", "softexpires", "mode", "function"}}},
            {"hrtimer_expire_entry", {&Wakes::timer_expired, {"hrtimer", "now"}}},
            {"irq_handler_entry", {&Wakes::interrupted, {"name"}}},
        };
    Binding binding;
    if (const auto found = known.find(format.name); found != known.end()) {
        binding.handler = found->second.first;
        for (const std::string_view name : found->second.second) {
            binding.fields.push_back(format.find(name));
        }
    }
    return binding;
}

void Wakes::take(const KernelEvent& event)
{
    const auto [place, is_new] = bindings_.try_emplace(&event.format);
    if (is_new) {
        place->second = bind(event.format);
    }
    if (const auto& [handler, fields] = place->second; handler != nullptr) {
        (this->*handler)({event, fields});
    }
}

void Wakes::forget()
{
    threads_.clear();
    timers_.clear();
    cpus_.clear();
}

StepThread Wakes::thread(int tid) const
{
    const auto found = threads_.find(tid);
    return found != threads_.end() ? StepThread(found->second) : StepThread{tid, {}, 0};
}

Wakes::Thread& Wakes::thread_at(int tid, std::string_view name, std::int64_t prio)
{
    Thread& thread = threads_[tid];
    thread.tid = tid;
    if (thread.name != name) {
        thread.name = name;
        thread.in_kernel = is_kernel_thread(name);
    }
    thread.priority = thread.in_kernel || thread.inherits || prio > lowest_real_time ? 0
                      : prio < 0 ? StepThread::sched_deadline
                                 : static_cast<int>(lowest_real_time - prio);
    return thread;
}

void Wakes::rest(Thread& thread, Nanoseconds time)
{
    thread.state = Thread::State::rests;
    thread.rested = time;
    // Its work was done when it asked to sleep.  Setting a timerfd may come before any work.
    const bool asked =
        std::exchange(thread.armed_to_sleep, false) && time - thread.armed < timer_reach;
    out_({Act::Kind::rests, asked ? thread.armed : time, thread, {}, thread.until});
}

// It may be woken on its way to sleep, as by a timer that was due already.
void Wakes::wake(Thread& thread, Nanoseconds time, Wake cause)
{
    if (thread.state == Thread::State::runs) {
        rest(thread, time);
    }
    cause.slept = thread.rested != 0 ? std::max<Nanoseconds>(cause.release - thread.rested, 0) : -1;
    if (cause.source == Source::timer || cause.source == Source::interrupt) {
        thread.callers.clear();
    }
    thread.state = Thread::State::runs;
    thread.ran.reset();
    thread.turns++;
    thread.wake = cause;
    out_({Act::Kind::wakes, time, thread, cause});
}

Wake Wakes::call(Thread& caller, Thread& thread, Nanoseconds time)
{
    Wake wake{.source = Source::reply, .release = time, .asked = time, .caller = caller.tid};
    if (std::erase(caller.callers, thread.tid) == 0) {
        const std::pair turn(caller.tid, caller.turns);
        wake.source = Source::call;
        wake.called_again = std::exchange(thread.last_call, turn) == turn;
        thread.callers = caller.callers;
        thread.callers.insert(thread.callers.begin(), caller.tid);
        thread.callers.resize(std::min(thread.callers.size(), most_callers));
    }
    return wake;
}

Wake Wakes::cause_of(const Reading& event, Thread& thread)
{
    const auto interrupt_at = [](Nanoseconds time) { return Wake{Source::interrupt, time, time}; };
    const Cpu& cpu = cpus_[event.cpu];
    const bool hard = event.is_in(in_hard_interrupt);
    const bool soft = event.is_in(in_soft_interrupt);
    const bool just_now = event.time - cpu.interrupted < timer_reach;
    if (const auto found = timers_.find(cpu.timer); (hard || soft) && found != timers_.end()) {
        Timer& timer = found->second;
        if (timer.state == Timer::State::expired && (just_now || timer.setter == thread.tid)) {
            timer.state = Timer::State::used;
            timer.woke = thread.tid;
            return timer.wake;
        }
    }
    const bool by_device = cpu.device != 0 && event.time - cpu.device < device_reach;
    if (hard || event.tid == 0 || (soft && by_device)) {
        return interrupt_at(by_device && (!hard || cpu.device == cpu.interrupted) ? cpu.device
                            : just_now                                            ? cpu.interrupted
                                                                                  : event.time);
    }
    // So is a softirq with no device behind it, as when a packet goes through the loopback.
    Thread& caller = threads_[event.tid];
    caller.tid = event.tid;
    const bool relays = caller.in_kernel && caller.turns > 0 && caller.wake.caller == 0;
    return relays ? interrupt_at(caller.wake.release) : call(caller, thread, event.time);
}

void Wakes::woken(const Reading& event)
{
    Thread& thread = thread_at(event.integer(0), event.text(1), event[2]);
    if (thread.state == Thread::State::blocked) {
        thread.state = Thread::State::runs;
    } else {
        wake(thread, event.time, cause_of(event, thread));
    }
}

void Wakes::switched(const Reading& event)
{
    const std::int64_t state = event[3];
    if (const auto next = threads_.find(event.integer(4)); next != threads_.end()) {
        next->second.ran = next->second.ran.value_or(event.time);
    }
    if (event.integer(0) == 0) {
        return;
    }
    Thread& thread = thread_at(event.integer(0), event.text(1), event[2]);
    thread.ran = thread.ran.value_or(0);
    if ((state & state_stopped_or_dead) != 0) {
        out_({Act::Kind::is_gone, event.time, thread});
        threads_.erase(event.integer(0));
    } else if (state == state_interruptible) {
        rest(thread, event.time);
    } else if ((state & state_any_sleep) != 0) {
        thread.state = Thread::State::blocked;
    } else if (thread.priority == StepThread::sched_deadline &&
               event.time - thread.armed < timer_reach) {
        // sched_yield() sets a timer for its next period.  An overrun does so in an interrupt.
        rest(thread, event.time);
        thread.state = Thread::State::yields;
    }
}

// Its parent may hear of that before its last switch.
void Wakes::exited(const Reading& event)
{
    out_({Act::Kind::is_gone,
          event.time,
          thread(event.tid),
          {},
          threads_[event.tid].ran.value_or(0)});
}

void Wakes::inherited(const Reading& event)
{
    if (const auto owner = threads_.find(event.integer(0)); owner != threads_.end()) {
        bool& inherits = owner->second.inherits;
        inherits = event[2] <= lowest_real_time && (inherits || event[1] > lowest_real_time);
    }
}

void Wakes::timer_set(const Reading& event)
{
    if (timers_.size() == most_timers) {
        timers_.clear();
    }
    const int setter = event.is_in(in_hard_interrupt | in_soft_interrupt) ? 0 : event.tid;
    const bool absolute = (event[2] & timer_is_relative) == 0;
    Timer& timer = timers_[event.address(0)];
    if (setter != 0) {
        Thread& thread = threads_[setter];
        // A periodic timer is set again as it is read, so this thread was too late to sleep.
        if (timer.state == Timer::State::expired && timer.woke == setter && timer.wake.absolute) {
            wake(thread, event.time, timer.wake);
        }
        // The scheduler may set one of its own in any task, with flags that these have not.
        if (event.is_ours && (event[2] & ~timer_is_relative) == 0) {
            sleeper_ = event.address(3);
        }
        thread.armed = event.time;
        thread.armed_to_sleep = sleeper_ != 0 && event.address(3) == sleeper_;
        thread.until = event.moment(1);
    }
    timer = {{.source = Source::timer, .asked = event.moment(1), .absolute = absolute},
             setter,
             event.time,
             Timer::State::set,
             timer.woke};
}

void Wakes::timer_expired(const Reading& event)
{
    Cpu& cpu = cpus_[event.cpu];
    cpu.timer = event.address(0);
    cpu.interrupted = event.time;
    const auto found = timers_.find(cpu.timer);
    if (found == timers_.end()) {
        return;
    }
    Timer& timer = found->second;
    // The clock was read a little before the event, so the largest difference is the truest.
    const Nanoseconds ahead = event.moment(1) - event.time;
    const bool monotonic = ahead < millisecond && ahead > -second;
    if (!monotonic && (ahead > skew_ || ahead < skew_ - 100 * millisecond)) {
        skew_ = ahead;
    }
    timer.wake.release = timer.wake.asked - (monotonic ? 0 : skew_);
    // Or else it was set again, or is another's at that address, unseen.
    const bool as_set = timer.state == Timer::State::set && timer.wake.asked <= event.moment(1);
    timer.state = as_set ? Timer::State::expired : Timer::State::used;
    timer.wake.release = std::clamp<Nanoseconds>(timer.wake.release, 0, event.time);

    const auto setter = threads_.find(timer.setter);
    if (as_set && setter != threads_.end() && setter->second.state == Thread::State::yields &&
        setter->second.rested - timer.set < timer_reach) {
        timer.state = Timer::State::used;
        wake(setter->second, event.time, timer.wake);
    }
}

void Wakes::interrupted(const Reading& event)
{
    const std::string_view name = event.text(0);
    Cpu& cpu = cpus_[event.cpu];
    if (name != "arch_timer" && name != "IPI" && name != "arm-pmu") {
        cpu = {0, event.time, event.time};
    }
}

} // namespace memweir
