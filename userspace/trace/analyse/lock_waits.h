// SPDX-License-Identifier: GPL-2.0-only
// Who waits for which lock: glibc's, seen at the futex call, and the kernel's own.
#pragma once

#include "trace/format/reader.h"

#include <functional>

namespace memweir::trace {

struct LockWait {
    int tid = 0;
    int pid = 0;            // 0 for a lock of the kernel
    std::uint64_t lock = 0; // its address
    std::uint64_t word = 0; // the futex in it
    std::string_view kind;  // mutex, rwlock, semaphore or kernel
    Nanoseconds start = 0;
    int owner = 0; // if the lock names none, the task that ends the wait; 0 until then
    bool may_time_out = false;
    bool shared = false; // another process may release it
    Nanoseconds released = -1;

    // "mutex 0x4a2f10"
    [[nodiscard]] std::string name() const;
};

class LockWaits {
public:
    explicit LockWaits(const Reader& reader);

    void take(const Event& event);

    [[nodiscard]] const std::map<int, LockWait>& in_programs() const { return in_programs_; }
    [[nodiscard]] std::vector<LockWait> all() const;

    std::function<void(const LockWait&)> on_begin = [](const LockWait&) {};
    // With the futex call's result.  A wait whose end was lost ends with -ENODATA.
    std::function<void(const LockWait&, int)> on_end = [](const LockWait&, int) {};
    // A task tells the waiters of a program's futex that they may go on.
    std::function<void(int pid, std::uint64_t word)> on_release = [](int, std::uint64_t) {};

private:
    void enter_futex(const Event& event);

    const Reader& reader_;
    bool narrow_; // a 32-bit machine
    std::map<int, LockWait> in_programs_;
    std::map<std::pair<int, std::uint64_t>, LockWait> in_kernel_;
};

} // namespace memweir::trace
