// SPDX-License-Identifier: GPL-2.0-only
// Running the user's program.  No shell takes part: the words go to it as they are.
#pragma once

#include "base/cpu_list.h"
#include "base/file.h"
#include "base/units.h"

namespace memweir {

// Replaces this process; returns only by throwing.
[[noreturn]] void execute(const std::vector<std::string>& command);

struct ChildOptions {
    // As under time(1): it shares our process group, gets SIGTERM and two seconds before it is
    // killed, and what it leaves running when it ends by itself may stay.
    bool foreground = false;
    int input = 0, output = 1, errors = 2;  // our descriptors that become its 0, 1 and 2
    std::vector<std::string> environment{}; // NAME=VALUE, on top of ours
    CpuList cpus{};                         // see move_to(); if empty, the calling thread's
    // Not in the foreground.  If it is to die, it and its descendants first get SIGTERM and this
    // long.
    Nanoseconds grace = 0;
};

// A command.  It and all its descendants die with this object, or with this process, be it by
// SIGKILL.  None of them keeps a close-on-exec descriptor of ours.
class Child {
public:
    struct Exit {
        int status; // as a shell gives it
        int signal; // what killed it, or 0
        Nanoseconds elapsed;
    };

    explicit Child(const std::vector<std::string>& command, const ChildOptions& options = {});
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    [[nodiscard]] int pid() const { return pid_; }
    void signal(int number) const;
    // Nothing if it still runs after `timeout`, or when a signal arrives here.
    std::optional<Exit> wait(Nanoseconds timeout = 0);
    // However long it takes.  Throws Interrupted.
    Exit finish();
    // As the destructor.  Returns false if the grace was not enough.
    bool end();

private:
    UniqueFd channel_;
    bool foreground_;
    int keeper_ = 0;
    int pid_ = 0;
    std::optional<Exit> exit_;
};

} // namespace memweir
