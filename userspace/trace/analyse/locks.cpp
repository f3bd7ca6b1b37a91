// SPDX-License-Identifier: GPL-2.0-only
// Waits for pthread mutexes, seen at the futex call, and for the kernel's own locks.
#include "base/error.h"
#include "base/format.h"
#include "trace/analyse/analysis.h"

#include <algorithm>
#include <linux/futex.h>

namespace memweir::trace {
namespace {

constexpr int lock_pi2 = 13;
constexpr std::size_t longest_history = 100000;

// The process, or 0 for the kernel, and the address.
using Lock = std::pair<int, std::uint64_t>;

struct Wait {
    Lock lock;
    Nanoseconds start = 0;
    int owner = 0; // 0 if unknown
};

// The mutex's owner, or 0 if that is unknown; nothing if the call is no wait for a mutex.
std::optional<int> awaited_owner(const Event& event)
{
    const int command = event.integer("op") & FUTEX_CMD_MASK;
    const int value = event.integer("value");
    if (command == FUTEX_LOCK_PI || command == lock_pi2) {
        return event.integer("word") & FUTEX_TID_MASK;
    }
    if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) {
        return std::nullopt;
    }
    if (value < 0 && (value & FUTEX_TID_MASK) != 0 &&
        (value & FUTEX_TID_MASK) == event.integer("owner")) {
        return event.integer("owner"); // a robust one
    }
    // glibc waits for 2, "locked and contended", and keeps the owner in the mutex's third word.
    return value == 2 && event.integer("owner") > 0 ? std::optional(event.integer("owner"))
                                                    : std::nullopt;
}

class Locks : public Analysis {
public:
    Locks(const Reader& reader, std::optional<std::uint64_t> history_of)
        : reader_(reader), history_of_(history_of)
    {
        if (!reader.has(Kind::futex) && !reader.has(Kind::contention)) {
            throw Error("the recording has no lock events", "record with --add locks");
        }
    }

    void take(const Event& event, Timeline& /*timeline*/) override
    {
        now_ = event.time;
        if (event.after_loss) {
            user_waits_.clear();
            kernel_waits_.clear();
        }
        // Every CPU has an idle task numbered 0.
        const int who = event.tid != 0 ? event.tid : -2 - event.cpu;
        if (event.kind() == Kind::futex) {
            enter_futex(event);
        } else if (event.kind() == Kind::futex_return) {
            leave_futex(event);
        } else if (event.kind() == Kind::contention) {
            // A mutex says so twice: when it spins, and when it sleeps.
            const Lock lock{0, event.number("lock_addr")};
            if (kernel_waits_.try_emplace({who, lock.second}, Wait{lock, now_, 0}).second) {
                note(lock, event.tid, "waits", 0, -1);
            }
        } else if (event.kind() == Kind::contention_end) {
            if (auto node = kernel_waits_.extract({who, event.number("lock_addr")})) {
                end_wait(event.tid, node.mapped(), "gets it");
            }
        } else if (event.kind() == Kind::waking && event.tid != 0) {
            // The kernel names no owner, but it is the owner that wakes the next in line.
            const auto wait = kernel_waits_.lower_bound({event.integer("pid"), 0});
            if (wait != kernel_waits_.end() && wait->first.first == event.integer("pid")) {
                wait->second.owner = event.tid;
            }
        }
    }

    void report(Sheets& sheets, Timeline& /*timeline*/) override
    {
        if (history_of_) {
            Sheet& history = sheets.add("history", fmt::format("History of {:#x}", *history_of_),
                                        "time_ns:>TIME, tid:>TID, task:TASK, action:ACTION, "
                                        "owner_tid:>OWNER, owner:NAME, waited_ns:>WAITED");
            for (const auto& row : history_) {
                history.add(row);
            }
            return;
        }
        auto totals = totals_;
        for (const auto& [tid, wait] : user_waits_) {
            totals[{wait.lock, tid, wait.owner}].add(now_ - wait.start);
        }
        for (const auto& [key, wait] : kernel_waits_) {
            totals[{wait.lock, std::max(key.first, 0), wait.owner}].add(now_ - wait.start);
        }
        const std::string who = "tid:>TID, task:WAITER, lock:LOCK, owner_tid:>OWNER, owner:NAME";
        Sheet& waits = sheets.add("waits", "Waits for locks",
                                  who + ", kind:KIND, count:>COUNT, total_ns:>TOTAL, max_ns:>MAX");
        for (const auto& [key, lengths] : totals) {
            const auto& [lock, tid, owner] = key;
            waits.add({tid, reader_.task_name(tid), fmt::format("{:#x}", lock.second),
                       owner_tid(owner), owner_name(owner), lock.first != 0 ? "mutex" : "kernel",
                       lengths.count, time_cell(lengths.total), time_cell(lengths.most)});
        }
        waits.keep_top("total_ns", sheets.top);

        Sheet& deadlocks =
            sheets.add("deadlocks", "Deadlocks: each waits for the next in its cycle",
                       "cycle:>CYCLE, " + who + ", since_ns:>SINCE");
        int number = 0;
        for (const Cycle& cycle : cycles_) {
            number++;
            for (const auto& [tid, wait] : cycle) {
                deadlocks.add({number, tid, reader_.task_name(tid),
                               fmt::format("{:#x}", wait.lock.second), wait.owner,
                               reader_.task_name(wait.owner), moment_cell(wait.start)});
            }
        }
    }

private:
    using Cycle = std::vector<std::pair<int, Wait>>;

    static Cell owner_tid(int owner) { return owner != 0 ? Cell(owner) : Cell(); }
    [[nodiscard]] Cell owner_name(int owner) const
    {
        return owner != 0 ? Cell(reader_.task_name(owner)) : Cell();
    }

    void enter_futex(const Event& event)
    {
        const Lock lock{reader_.process_of(event.tid), event.number("lock")};
        const int command = event.integer("op") & FUTEX_CMD_MASK;
        if (const auto owner = awaited_owner(event)) {
            user_waits_[event.tid] = {lock, now_, *owner};
            owners_[lock] = *owner;
            note(lock, event.tid, "waits", *owner, -1);
            find_cycle(event.tid);
        } else if ((command == FUTEX_WAKE || command == FUTEX_UNLOCK_PI) &&
                   owners_.erase(lock) > 0) {
            note(lock, event.tid, "releases", 0, -1);
        }
    }

    void leave_futex(const Event& event)
    {
        auto node = user_waits_.extract(event.tid);
        if (!node) {
            return;
        }
        const int result = event.integer("ret");
        end_wait(event.tid, node.mapped(), result == 0 ? "is woken" : "stops waiting");
        if (result == 0) {
            owners_[node.mapped().lock] = event.tid;
        }
        // A cycle that resolves by itself was none; a kill or a time-out does not clear it.
        if (result == 0 || result == -EAGAIN) {
            std::erase_if(cycles_, [&](const Cycle& cycle) {
                return std::any_of(cycle.begin(), cycle.end(), [&](const auto& member) {
                    return member.first == event.tid && member.second.start == node.mapped().start;
                });
            });
        }
    }

    void find_cycle(int first)
    {
        Cycle cycle;
        for (int tid = first; cycle.size() < user_waits_.size();) {
            const auto wait = user_waits_.find(tid);
            const auto owner =
                wait != user_waits_.end() ? owners_.find(wait->second.lock) : owners_.end();
            if (owner == owners_.end()) {
                return;
            }
            cycle.emplace_back(tid, Wait{wait->second.lock, wait->second.start, owner->second});
            tid = owner->second;
            if (tid == first) {
                // A signal restarts the wait, and it is still the same deadlock.
                std::erase_if(cycles_, [&](const Cycle& known) {
                    return std::any_of(known.begin(), known.end(),
                                       [&](const auto& member) { return member.first == first; });
                });
                cycles_.push_back(std::move(cycle));
                return;
            }
        }
    }

    void end_wait(int tid, const Wait& wait, const char* action)
    {
        totals_[{wait.lock, tid, wait.owner}].add(now_ - wait.start);
        note(wait.lock, tid, action, wait.owner, now_ - wait.start);
    }

    void note(const Lock& lock, int tid, const char* action, int owner, Nanoseconds waited)
    {
        if (lock.second != history_of_) {
            return;
        }
        if (history_.size() == longest_history) {
            history_.pop_front();
        }
        history_.push_back({moment_cell(now_), tid, reader_.task_name(tid), action,
                            owner_tid(owner), owner_name(owner),
                            waited >= 0 ? time_cell(waited) : Cell()});
    }

    const Reader& reader_;
    std::optional<std::uint64_t> history_of_;
    Nanoseconds now_ = 0;
    std::map<int, Wait> user_waits_;
    std::map<std::pair<int, std::uint64_t>, Wait> kernel_waits_;
    std::map<Lock, int> owners_;
    std::map<std::tuple<Lock, int, int>, Summary> totals_;
    std::vector<Cycle> cycles_;
    std::deque<std::vector<Cell>> history_;
};

} // namespace

std::unique_ptr<Analysis> analyse_locks(const Reader& reader,
                                        std::optional<std::uint64_t> history_of)
{
    return std::make_unique<Locks>(reader, history_of);
}

} // namespace memweir::trace
