// SPDX-License-Identifier: GPL-2.0-only
// What tracepoints do not say: which process a thread is in, its path and size, and what its
// addresses mean.  perf's records cover those that are gone before /proc can be read.
#pragma once

#include "perf/ring.h"
#include "trace/format/container.h"

#include <deque>
#include <map>
#include <set>

namespace memweir::trace {

class Processes {
public:
    Processes(Sink& sink, bool sample_memory);

    // Call it after the events of the round have gone through want_symbol().
    void poll(bool last);
    // `pid` is 0 for the kernel.
    void want_symbol(int pid, std::uint64_t address);
    // Those that it has not written before.
    void write_symbols();

private:
    struct Mapping {
        std::uint64_t start, size, offset;
        std::string path;
    };
    struct Known {
        std::vector<Mapping> mappings; // of code, oldest first
        std::string path;              // empty from an exec to its first mapping
        Bytes code = 0;
        Bytes resident = 0;
    };

    void adopt(int pid);
    void follow(std::string_view record);
    void describe(int pid);
    void sample_memory();
    void sample_user_time();

    Sink& sink_;
    PageWriter events_;
    bool sample_memory_;
    std::deque<Ring> rings_;
    std::map<int, Known> known_;
    std::set<int> changed_;
    std::deque<std::pair<Nanoseconds, int>> ended_;
    std::map<int, std::set<std::uint64_t>> wanted_;
    std::map<int, std::set<std::uint64_t>> written_;
    std::size_t wanted_count_ = 0;
    std::map<std::uint64_t, std::uint64_t> user_ticks_;
    Nanoseconds next_sample_ = 0;
};

} // namespace memweir::trace
