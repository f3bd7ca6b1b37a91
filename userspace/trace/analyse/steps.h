// SPDX-License-Identifier: GPL-2.0-only
// Keeps an account of what happened during each step, as its leader saw it.
#pragma once

#include "trace/analyse/lock_waits.h"
#include "trace/analyse/step_search.h"
#include "trace/analyse/timeline.h"

#include <set>

namespace memweir::trace {

struct Traffic {
    double read = 0;
    double written = 0;
};

struct Account {
    int tid = 0;
    int cpu = 0;
    int priority = 0;
    std::string task;
    std::string scope;
    Nanoseconds begin = 0;
    Nanoseconds end = 0;
    Nanoseconds deadline = 0;
    bool finished = false;
    bool lossy = false; // events were lost meanwhile

    TaskTimes times;
    Limit limit; // the last that held it
    struct Rival {
        Nanoseconds length = 0;
        int priority = 0;
    };
    std::map<int, Rival> behind;              // those that ran while it was ready
    std::map<std::string, Nanoseconds> inner; // time in each scope, without the scopes in that
    struct {
        Nanoseconds length = 0;
        int waker = 0;
        std::string interrupt;
    } longest_sleep;

    TaskTimes in_locks; // the part of `times` that went to waits for locks
    struct {
        Nanoseconds length = 0;
        LockWait wait;
        TaskTimes owner; // meanwhile, if the lock named it
        Limit owners_limit;
    } longest_lock;

    // From the PMU, for `counted` of its time on a CPU.
    double instructions = 0;
    double bytes_read = 0;
    Nanoseconds counted = 0;
    // From the module's samples.
    double own_bytes = 0;
    double sample_bytes = 0;                       // the largest sample
    std::map<std::pair<int, int>, Traffic> others; // by CPU and task

    [[nodiscard]] Nanoseconds length() const { return end - begin; }
    [[nodiscard]] bool missed() const { return length() > deadline; }
};

class Steps {
public:
    // It takes the timeline's on_behind.  `steps` are those of find_steps().
    Steps(const Reader& reader, Timeline& timeline, std::vector<Step> steps);
    Steps(const Steps&) = delete;
    Steps& operator=(const Steps&) = delete;

    // After the timeline.
    void take(const Event& event);
    void finish();

    // A little after a step, when the counts and samples that cover it are in.
    std::function<void(Account&&)> on_complete;

private:
    struct Thread {
        std::vector<Account> open; // `times` is the timeline's reading at the beginning
        std::vector<const EventType*> scopes;
        Nanoseconds scope_changed = 0;
        Nanoseconds fell_asleep = 0;
        struct Locked {
            LockWait wait;
            Nanoseconds since;
            TaskTimes times, owners_times;
        };
        std::optional<Locked> locked;
    };

    Thread* busy(int tid);
    void begin(const Step& found);
    void end_due();
    void follow(const Event& event);
    void settle(int tid, Thread& thread);
    void settle_lock(int tid, Thread& thread);
    void enter_scope(const Event& event);
    void leave_scope(const Event& event);
    void wake(const Event& event);
    void add_counts(const Event& event);
    void add_sample(const Event& event);
    template <typename Visit>
    void for_overlaps(Nanoseconds from, Visit visit);
    void complete(Nanoseconds until);

    const Reader& reader_;
    Timeline& timeline_;
    std::vector<Step> steps_;
    std::size_t begun_ = 0;
    LockWaits locks_;
    std::unordered_map<int, Thread> threads_;
    std::set<int> busy_; // those with a step under way
    std::deque<Account> ended_;
    std::map<std::pair<int, bool>, Nanoseconds> last_sample_; // of each CPU and direction
    Nanoseconds now_ = 0;
};

} // namespace memweir::trace
