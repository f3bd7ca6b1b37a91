// SPDX-License-Identifier: GPL-2.0-only
// `trace locks`: totals of the waits, deadlocks, and one lock's history.
#include "base/error.h"
#include "base/format.h"
#include "trace/analyse/analysis.h"
#include "trace/analyse/lock_waits.h"

#include <algorithm>
#include <cerrno>
#include <set>

namespace memweir::trace {
namespace {

constexpr std::size_t longest_history = 100000;

class Locks : public Analysis {
public:
    Locks(const Reader& reader, std::optional<std::uint64_t> history_of)
        : reader_(reader), history_of_(history_of), waits_(reader)
    {
        if (!reader.has(Kind::futex) && !reader.has(Kind::contention)) {
            throw Error("the recording has no lock events", "record with --add locks");
        }
        waits_.on_begin = [this](const LockWait& wait) { begin(wait); };
        waits_.on_end = [this](const LockWait& wait, int result) { end(wait, result); };
        waits_.on_release = [this](int pid, std::uint64_t word) {
            if (const auto node = owners_.extract({pid, word})) {
                note(node.mapped().lock, caller_, "releases", 0, -1);
            }
        };
    }

    void take(const Event& event, Timeline& /*timeline*/) override
    {
        now_ = event.time;
        caller_ = event.tid;
        if (event.kind() == Kind::exit) {
            exited_.insert(event.tid);
            find_standstill(reader_.process_of(event.tid));
        }
        waits_.take(event);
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
        Totals totals = totals_;
        for (const LockWait& wait : waits_.all()) {
            add_up(totals, wait);
        }
        const std::string who = "tid:>TID, task:WAITER, lock:LOCK, owner_tid:>OWNER, owner:NAME";
        Sheet& waits = sheets.add("waits", "Waits for locks",
                                  who + ", kind:KIND, count:>COUNT, total_ns:>TOTAL, max_ns:>MAX");
        for (const auto& [key, lengths] : totals) {
            const auto& [pid, lock, tid, owner, kind] = key;
            waits.add({tid, reader_.task_name(tid), fmt::format("{:#x}", lock), owner_tid(owner),
                       owner_name(owner), kind, lengths.count, time_cell(lengths.total),
                       time_cell(lengths.most)});
        }
        waits.keep_top("total_ns", sheets.top);

        Sheet& deadlocks = sheets.add("deadlocks", "Deadlocks: each waits for another in its cycle",
                                      "cycle:>CYCLE, " + who + ", since_ns:>SINCE, kind:KIND");
        int number = 0;
        for (const Cycle& cycle : cycles_) {
            number++;
            for (const LockWait& wait : cycle) {
                deadlocks.add({number, wait.tid, reader_.task_name(wait.tid),
                               fmt::format("{:#x}", wait.lock), owner_tid(wait.owner),
                               owner_name(wait.owner), moment_cell(wait.start), wait.kind});
            }
        }
    }

private:
    using Cycle = std::vector<LockWait>;
    using Totals = std::map<std::tuple<int, std::uint64_t, int, int, std::string_view>, Summary>;
    struct Owned {
        std::uint64_t lock;
        int owner;
    };

    static Cell owner_tid(int owner) { return owner != 0 ? Cell(owner) : Cell(); }
    [[nodiscard]] Cell owner_name(int owner) const
    {
        return owner != 0 ? Cell(reader_.task_name(owner)) : Cell();
    }

    void add_up(Totals& totals, const LockWait& wait) const
    {
        totals[{wait.pid, wait.lock, wait.tid, wait.owner, wait.kind}].add(now_ - wait.start);
    }

    void begin(const LockWait& wait)
    {
        note(wait.lock, wait.tid, "waits", wait.owner, -1);
        if (wait.pid != 0) {
            owners_[{wait.pid, wait.word}] = {wait.lock, wait.owner};
            if (!find_cycle(wait.tid)) {
                find_standstill(wait.pid);
            }
        }
    }

    void end(const LockWait& wait, int result)
    {
        if (result == -ENODATA) {
            return;
        }
        add_up(totals_, wait);
        note(wait.lock, wait.tid,
             wait.pid == 0 ? "gets it"
             : result == 0 ? "is woken"
                           : "stops waiting",
             wait.owner, now_ - wait.start);
        if (wait.kind == "mutex" && result == 0) {
            owners_[{wait.pid, wait.word}] = {wait.lock, wait.tid};
        }
        // A cycle that resolves by itself was none; a kill or a time-out does not clear it.
        if (wait.pid != 0 && (result == 0 || result == -EAGAIN)) {
            std::erase_if(cycles_, [&](const Cycle& cycle) {
                return std::any_of(cycle.begin(), cycle.end(), [&](const LockWait& member) {
                    return member.tid == wait.tid && member.start == wait.start;
                });
            });
        }
    }

    bool find_cycle(int first)
    {
        const auto& waits = waits_.in_programs();
        Cycle cycle;
        for (auto wait = waits.find(first); wait != waits.end() && cycle.size() < waits.size();) {
            const auto owned = owners_.find({wait->second.pid, wait->second.word});
            if (owned == owners_.end()) {
                break;
            }
            cycle.emplace_back(wait->second).owner = owned->second.owner;
            if (owned->second.owner == first) {
                keep(std::move(cycle));
                return true;
            }
            wait = waits.find(owned->second.owner);
        }
        return false;
    }

    // A semaphore, or a rwlock that readers have, names no owner.  But once every thread of a
    // process waits for good, nobody is left to wake them.
    void find_standstill(int pid)
    {
        Cycle cycle;
        bool ownerless = false;
        for (const int tid : reader_.threads_of(pid)) {
            const auto wait = waits_.in_programs().find(tid);
            if (exited_.contains(tid)) {
                continue;
            }
            if (wait == waits_.in_programs().end() || wait->second.may_time_out ||
                wait->second.shared || wait->second.released >= 0) {
                return;
            }
            ownerless |= cycle.emplace_back(wait->second).owner == 0;
        }
        if (ownerless) {
            keep(std::move(cycle));
        }
    }

    // A signal restarts a wait, or ends the threads one by one, and it is still the same deadlock.
    void keep(Cycle cycle)
    {
        const auto overlaps = [&](const Cycle& known) {
            return std::ranges::find_first_of(known, cycle, {}, &LockWait::tid, &LockWait::tid) !=
                   known.end();
        };
        if (std::ranges::none_of(cycles_, [&](const Cycle& known) {
                return overlaps(known) && known.size() > cycle.size();
            })) {
            std::erase_if(cycles_, overlaps);
            cycles_.push_back(std::move(cycle));
        }
    }

    void note(std::uint64_t lock, int tid, const char* action, int owner, Nanoseconds waited)
    {
        if (lock != history_of_) {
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
    LockWaits waits_;
    Nanoseconds now_ = 0;
    int caller_ = 0;
    std::set<int> exited_;
    std::map<std::pair<int, std::uint64_t>, Owned> owners_; // by process and futex
    Totals totals_;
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
