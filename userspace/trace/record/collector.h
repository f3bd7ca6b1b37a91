// SPDX-License-Identifier: GPL-2.0-only
// Finds the rings of instrumented programs, and passes on what is new in them.
#pragma once

#include "base/file.h"
#include "trace/format/stream.h"

#include <map>
#include <memory>
#include <set>

namespace memweir::app {

// $MEMWEIR_TRACE_DIR, or /dev/shm.
std::string ring_folder();

class Collector {
public:
    static constexpr std::size_t most_files = 256;

    // All the rings that we may read there, and those that come later; or just one file.
    // The programs' files are sought under `root`.  Throws Error.
    explicit Collector(const std::string& folder_or_file, std::string root = "");
    ~Collector();

    // Passes over what has happened so far.
    void skip_history();
    void poll(Receiver& receiver);

    // Of the programs found so far.
    [[nodiscard]] bool any_runs() const;
    // What went wrong since the last call.
    std::vector<std::string> take_warnings() { return std::exchange(warnings_, {}); }

    // The files of programs that exited are always removed, once read.
    bool remove_after_crash = false;

private:
    struct Process;

    void add(const std::string& name, UniqueFd fd);
    void scan();
    void describe(Process& process, Receiver& receiver);
    void drain(const std::string& name, Process& process, Receiver* receiver);

    std::string path_;
    std::string root_;
    UniqueFd folder_;
    std::map<std::string, std::unique_ptr<Process>> processes_; // null once done with
    std::set<std::string> sites_sent_;
    std::vector<std::string> warnings_;
    std::uint32_t count_ = 0;
};

} // namespace memweir::app
