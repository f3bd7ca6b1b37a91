// SPDX-License-Identifier: GPL-2.0-only
// Turns a Collector's notes and batches into events.  It trusts none of them.
#pragma once

#include "base/units.h"
#include "trace/format/sites.h"
#include "trace/format/stream.h"
#include "trace/format/value.h"

#include <set>
#include <utility>
#include <vector>

namespace memweir::app {

struct Record {
    Nanoseconds time = 0; // CLOCK_MONOTONIC
    int pid = 0;
    int tid = 0;
    std::string thread;
    std::uint32_t id = 0;
    const Site* site = nullptr; // null if the program's file is not at hand
    bool ends_scope = false;
    std::uint64_t lost_before = 0; // in its ring
    unsigned long_size = 8;
    std::vector<Value> values;

    // "begin", "counter", "warn" ...: a log line's kind is its level.
    [[nodiscard]] std::string_view kind() const;
    // A log line's name is its tag, and an unknown site's its id.
    [[nodiscard]] std::string name() const;
    // The message, or the values.
    [[nodiscard]] std::string text() const;
};

class Decoder {
public:
    // Programs and libraries that still have their sites.  Throws Error for any other file.
    explicit Decoder(const std::vector<std::string>& binaries = {});
    ~Decoder();

    void take_note(std::string_view note);
    // In the batch's order, which is that of time only within a ring.
    std::vector<Record> decode(std::string_view batch);

    [[nodiscard]] std::uint64_t lost() const { return lost_; }
    // Each is given once.
    std::vector<std::string> take_warnings() { return std::exchange(warnings_, {}); }
    // At the end: warns of each binary that no program was built as.
    void check_binaries();

private:
    struct Object {
        std::string build_id;
        std::string path;
    };
    struct Process {
        int pid = 0;
        unsigned long_size = 8;
        std::vector<Object> objects;
    };
    using Sites = std::multimap<std::uint32_t, Site>;

    [[nodiscard]] const Sites* sites_of(const Object& object) const;
    const Site* find_site(const Process& process, std::uint32_t id);
    void warn(const std::string& text);

    std::map<std::string, Sites> sites_; // by build id, or else by path
    std::vector<Object> binaries_;
    std::map<std::uint64_t, Process> processes_;
    std::map<std::uint32_t, std::uint64_t> lost_in_thread_;
    std::set<std::string> warned_;
    std::vector<std::string> warnings_;
    std::uint64_t lost_ = 0;
};

} // namespace memweir::app
