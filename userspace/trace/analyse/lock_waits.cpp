// SPDX-License-Identifier: GPL-2.0-only
#include "trace/analyse/lock_waits.h"

#include "base/format.h"

#include <cerrno>
#include <linux/futex.h>

namespace memweir::trace {
namespace {

constexpr int lock_pi2 = 13;

// The kernel knows only a word.  Which of glibc's objects it is in shows in the value that is
// waited for, and in the words after it.  False if it is in no lock.
bool identify(LockWait& wait, const Event& event, bool narrow)
{
    const int command = event.integer("op") & FUTEX_CMD_MASK;
    const int value = event.integer("value");
    const int second = event.integer("word1");
    const int third = event.integer("owner");
    const auto found = [&](std::string_view kind, int owner, std::uint64_t offset = 0) {
        wait.kind = kind;
        wait.owner = std::max(owner, 0);
        wait.lock = wait.word - offset;
        return true;
    };
    if (command == FUTEX_LOCK_PI || command == lock_pi2) {
        return found("mutex", event.integer("word") & FUTEX_TID_MASK);
    }
    if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) {
        return false;
    }
    // 2 is "locked and contended".  A robust mutex has its owner in the word as well.
    if (third > 0 && (value == 2 || (value < 0 && (value & FUTEX_TID_MASK) == third))) {
        return found("mutex", third);
    }
    if (command != FUTEX_WAIT_BITSET || event.type->find("word1") == nullptr) {
        return false;
    }
    // A rwlock has the futex of its phases at 8, its writers' at 12, two zeros, then the writer.
    if ((value == 2 || value == 3) && (second == 1 || second == 3) && third == 0) {
        return found("rwlock", event.integer(narrow ? "word5" : "word4"), 8);
    }
    if (value == 3 && second == 0 && third == 0) {
        return found("rwlock", event.integer(narrow ? "word4" : "word3"), 12);
    }
    // A semaphore counts its waiters, and has a flag that says whether it is shared.
    const int waiters = narrow ? event.integer("word3") : second;
    const int shared = narrow ? second : third;
    return value == (narrow ? 1 : 0) && waiters > 0 && (narrow || wait.word % 8 == 0) &&
           shared == ((event.integer("op") & FUTEX_PRIVATE_FLAG) ^ FUTEX_PRIVATE_FLAG) &&
           found("semaphore", 0);
}

} // namespace

std::string LockWait::name() const
{
    return fmt::format("{} {:#x}", pid != 0 ? kind : "kernel lock", lock);
}

LockWaits::LockWaits(const Reader& reader)
    : reader_(reader), narrow_(reader.info("long_size") == "4")
{
}

std::vector<LockWait> LockWaits::all() const
{
    std::vector<LockWait> waits;
    waits.reserve(in_programs_.size() + in_kernel_.size());
    for (const auto& [tid, wait] : in_programs_) {
        waits.push_back(wait);
    }
    for (const auto& [key, wait] : in_kernel_) {
        waits.push_back(wait);
    }
    return waits;
}

void LockWaits::take(const Event& event)
{
    if (event.after_loss && event.cpu != no_cpu) {
        for (const LockWait& wait : all()) {
            on_end(wait, -ENODATA);
        }
        in_programs_.clear();
        in_kernel_.clear();
    }
    // Every CPU has an idle task numbered 0.
    const int who = event.tid != 0 ? event.tid : -2 - event.cpu;
    if (event.kind() == Kind::futex) {
        enter_futex(event);
    } else if (event.kind() == Kind::futex_return) {
        if (const auto node = in_programs_.extract(event.tid)) {
            on_end(node.mapped(), event.integer("ret"));
        }
    } else if (event.kind() == Kind::contention) {
        // A mutex says so twice: when it spins, and when it sleeps.
        const auto lock = static_cast<std::uint64_t>(event.number("lock_addr"));
        const LockWait wait{event.tid, 0, lock, lock, "kernel", event.time};
        if (in_kernel_.try_emplace({who, lock}, wait).second) {
            on_begin(wait);
        }
    } else if (event.kind() == Kind::contention_end) {
        if (const auto node = in_kernel_.extract({who, event.number("lock_addr")})) {
            on_end(node.mapped(), 0);
        }
    } else if (event.kind() == Kind::waking && event.tid != 0 && !in_kernel_.empty()) {
        // The kernel names no owner, but it is the owner that wakes the next in line.
        const auto wait = in_kernel_.lower_bound({event.integer("pid"), 0});
        if (wait != in_kernel_.end() && wait->first.first == event.integer("pid")) {
            wait->second.owner = event.tid;
            wait->second.released = event.time;
        }
    }
}

void LockWaits::enter_futex(const Event& event)
{
    const int command = event.integer("op") & FUTEX_CMD_MASK;
    LockWait wait;
    wait.tid = event.tid;
    wait.pid = reader_.process_of(event.tid);
    wait.word = static_cast<std::uint64_t>(event.number("lock"));
    wait.start = event.time;
    wait.may_time_out = event.number("timeout") != 0;
    wait.shared = (event.integer("op") & FUTEX_PRIVATE_FLAG) == 0;
    if (identify(wait, event, narrow_)) {
        on_begin(in_programs_[event.tid] = wait);
    } else if (command == FUTEX_WAKE || command == FUTEX_UNLOCK_PI) {
        for (auto& [tid, other] : in_programs_) {
            if (other.pid == wait.pid && other.word == wait.word) {
                other.released = event.time;
                other.owner = other.owner != 0 ? other.owner : event.tid;
            }
        }
        on_release(wait.pid, wait.word);
    }
}

} // namespace memweir::trace
