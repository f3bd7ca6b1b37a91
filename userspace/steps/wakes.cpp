// SPDX-License-Identifier: GPL-2.0-only
#include "steps/wakes.h"

#include <algorithm>
#include <utility>

namespace memweir {
namespace {

// sched_switch's prev_state
constexpr std::int64_t state_interruptible = 0x01;
constexpr std::int64_t state_stopped_or_dead = 0x7c;
constexpr std::int64_t state_any_sleep = 0xff;

constexpr std::size_t common_flags = 2;
constexpr unsigned in_hard_interrupt = 0x08;
constexpr unsigned in_soft_interrupt = 0x10;
constexpr std::int64_t timer_is_relative = 0x01;
constexpr std::int64_t lowest_real_time = 99; // as the kernel counts

constexpr std::size_t most_timers = 1 << 16;

template <typename Map>
typename Map::mapped_type* find_in(Map& map, const typename Map::key_type& key)
{
    const auto found = map.find(key);
    return found != map.end() ? &found->second : nullptr;
}

} // namespace

bool is_kernel_thread(std::string_view name)
{
    constexpr std::string_view prefixes[] = {"irq/",     "irq_work/",  "ktimers/", "ksoftirqd/",
                                             "kworker/", "migration/", "memweir/", "rcuc/",
                                             "rcub/",    "rcuo",       "rcu_",     "idle_inject/"};
    return std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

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
        return std::clamp<Nanoseconds>((*this)[i], 0, MW_LATEST_NS);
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
    const auto& [handler, fields] = place->second;
    if (handler == nullptr) {
        return;
    }
    policy_ = {
        [](void* self, const mw_act* act) { static_cast<Wakes*>(self)->acts_.push_back(*act); },
        this,
        event.time,
        {}};
    (this->*handler)({event, fields});
    for (const mw_act& act : acts_) {
        if (act.kind == MW_ACT_WAKES) {
            threads_[act.who.tid].ran.reset();
        }
        out_(act);
    }
    acts_.clear();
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
    return found != threads_.end() ? thread_of(found->second.who) : StepThread{tid, {}, 0};
}

Nanoseconds Wakes::got_cpu(int tid) const
{
    const auto found = threads_.find(tid);
    return found != threads_.end() ? found->second.ran.value_or(0) : 0;
}

Wakes::Thread& Wakes::thread_at(int tid)
{
    Thread& thread = threads_[tid];
    thread.who.tid = tid;
    return thread;
}

Wakes::Thread& Wakes::thread_at(int tid, std::string_view name, std::int64_t prio)
{
    Thread& thread = thread_at(tid);
    if (name != thread.who.name) {
        thread.who.name[name.copy(thread.who.name, MW_NAME_SIZE - 1)] = '\0';
        thread.in_kernel = is_kernel_thread(name);
    }
    thread.who.priority = thread.in_kernel || thread.inherits || prio > lowest_real_time ? 0
                          : prio < 0 ? StepThread::sched_deadline
                                     : static_cast<int>(lowest_real_time - prio);
    return thread;
}

void Wakes::woken(const Reading& event)
{
    const mw_trail& trail = cpus_[event.cpu];
    const mw_origin origin{event.is_in(in_hard_interrupt)   ? MW_IN_HARDIRQ
                           : event.is_in(in_soft_interrupt) ? MW_IN_SOFTIRQ
                                                            : MW_IN_TASK,
                           &trail, find_in(timers_, trail.timer), &thread_at(event.tid)};
    mw_wakes_woken(&policy_, &thread_at(event.integer(0), event.text(1), event[2]), &origin);
}

void Wakes::switched(const Reading& event)
{
    const std::int64_t state = event[3];
    if (Thread* next = find_in(threads_, event.integer(4))) {
        next->ran = next->ran.value_or(event.time);
    }
    if (event.integer(0) == 0) {
        return;
    }
    Thread& thread = thread_at(event.integer(0), event.text(1), event[2]);
    thread.ran = thread.ran.value_or(0);
    if ((state & state_stopped_or_dead) != 0) {
        acts_.push_back({event.time, thread.who, {}, MW_ACT_GOES});
        threads_.erase(event.integer(0));
        return;
    }
    mw_wakes_left(&policy_, &thread,
                  state == state_interruptible     ? MW_SLEEPS
                  : (state & state_any_sleep) != 0 ? MW_BLOCKS
                                                   : MW_STAYS_READY);
}

// Its parent may hear of that before its last switch.
void Wakes::exited(const Reading& event)
{
    acts_.push_back({event.time, thread_at(event.tid).who, {}, MW_ACT_GOES});
}

void Wakes::inherited(const Reading& event)
{
    if (Thread* owner = find_in(threads_, event.integer(0))) {
        owner->inherits =
            event[2] <= lowest_real_time && (owner->inherits || event[1] > lowest_real_time);
    }
}

void Wakes::timer_set(const Reading& event)
{
    if (timers_.size() == most_timers) {
        timers_.clear();
    }
    const bool in_task = event.tid != 0 && !event.is_in(in_hard_interrupt | in_soft_interrupt);
    // The scheduler may set one of its own in any task, with flags that these have not.
    if (in_task && event.is_ours && (event[2] & ~timer_is_relative) == 0) {
        sleeper_ = event.address(3);
    }
    mw_wakes_timer_set(&policy_, &timers_[event.address(0)],
                       in_task ? &thread_at(event.tid) : nullptr, event.moment(1),
                       (event[2] & timer_is_relative) == 0,
                       sleeper_ != 0 && event.address(3) == sleeper_);
}

void Wakes::timer_expired(const Reading& event)
{
    mw_trail_timer(&cpus_[event.cpu], event.address(0), event.time);
    mw_timer* timer = find_in(timers_, event.address(0));
    if (timer == nullptr) {
        return;
    }
    // The clock was read a little before the event, so the largest difference is the truest.
    const Nanoseconds ahead = event.moment(1) - event.time;
    const bool monotonic = ahead < millisecond && ahead > -second;
    if (!monotonic && (ahead > skew_ || ahead < skew_ - 100 * millisecond)) {
        skew_ = ahead;
    }
    mw_wakes_timer_expired(&policy_, timer, find_in(threads_, timer->setter), event.moment(1),
                           monotonic ? 0 : skew_);
}

void Wakes::interrupted(const Reading& event)
{
    const std::string_view name = event.text(0);
    if (name != "arch_timer" && name != "IPI" && name != "arm-pmu") {
        mw_trail_device(&cpus_[event.cpu], event.time);
    }
}

} // namespace memweir
