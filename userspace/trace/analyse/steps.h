// SPDX-License-Identifier: GPL-2.0-only
// Follows the steps that have a deadline, and keeps an account of what happened during each.
// perf/step.h says what a step is.
#pragma once

#include "perf/step.h"
#include "trace/analyse/lock_waits.h"
#include "trace/analyse/timeline.h"

#include <set>

namespace memweir::trace {

// What the steps that are no scope are called.
inline constexpr std::string_view scheduler_step = "(step)";
// An instrumented thread that cannot even begin its scope within the deadline has missed it too.
inline constexpr std::string_view late_start = "(wake-up)";

struct StepChoice {
    // For steps that are no scope: those of `task`, or else of real-time threads and the command.
    std::optional<Nanoseconds> deadline;
    std::optional<std::string> task;
};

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
    // It takes the timeline's on_behind.
    Steps(const Reader& reader, Timeline& timeline, StepChoice choice);
    Steps(const Steps&) = delete;
    Steps& operator=(const Steps&) = delete;

    // After the timeline.
    void take(const Event& event);
    // Ends the steps that are under way, as unfinished.
    void finish();
    // Those under way whose deadline had passed at `time`.
    [[nodiscard]] std::vector<const Account*> overdue(Nanoseconds time) const;

    // As soon as a step ends.
    std::function<void(const Account&)> on_end;
    // A little later, when the counts and samples that cover it are in.
    std::function<void(Account&&)> on_complete;

private:
    struct Scope {
        const EventType* type;
        bool timed;
    };
    struct Thread {
        std::vector<Account> open; // `times` is the timeline's reading at the beginning
        std::vector<Scope> scopes;
        Nanoseconds scope_changed = 0;
        Nanoseconds fell_asleep = 0;
        std::optional<Nanoseconds> deadline; // of its last outermost scope
        struct Locked {
            LockWait wait;
            Nanoseconds since;
            TaskTimes times, owners_times;
        };
        std::optional<Locked> locked;
    };

    Thread* busy(int tid);
    void begin(int tid, std::string_view scope, Nanoseconds deadline);
    void end(int tid, std::string_view scope, bool finished);
    void drop(int tid, std::string_view scope);
    void settle(int tid, Thread& thread);
    void settle_lock(int tid, Thread& thread);
    void enter_scope(const Event& event);
    void leave_scope(const Event& event);
    void wake(const Event& event);
    void switch_tasks(const Event& event);
    void follow_finder(int tid, const std::optional<Step>& ended);
    void add_counts(const Event& event);
    void add_sample(const Event& event);
    template <typename Visit>
    void for_overlaps(Nanoseconds from, Visit visit);
    void complete(Nanoseconds until);

    const Reader& reader_;
    Timeline& timeline_;
    StepChoice choice_;
    StepFinder finder_;
    LockWaits locks_;
    std::unordered_map<int, Thread> threads_;
    std::set<int> busy_; // those with a step under way
    std::deque<Account> ended_;
    std::map<std::pair<int, bool>, Nanoseconds> last_sample_; // of each CPU and direction
    Nanoseconds now_ = 0;
};

} // namespace memweir::trace
