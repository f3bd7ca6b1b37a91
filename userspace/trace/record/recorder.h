// SPDX-License-Identifier: GPL-2.0-only
// Moves what its sources have to a sink, in rounds, while a command runs or until told to stop.
#pragma once

#include "trace/format/container.h"

#include <functional>
#include <memory>

namespace memweir::trace {

class Source {
public:
    virtual ~Source() = default;
    // Before the command starts, which inherits this process's environment.
    virtual void start(Sink& sink) = 0;
    // Every round: all that happened before the call.
    virtual void poll(Sink& sink) = 0;
    // Take no more events.  One more poll() follows, then finish().
    virtual void stop() {}
    // What the events so far need to be read.  A flight recorder calls it for each file.
    virtual void finish(Sink& /*sink*/) {}
};

// Of a recording that is kept in memory.
inline constexpr Bytes most_in_memory = 256 * MiB;

struct Plan {
    std::vector<std::unique_ptr<Source>> sources;
    std::vector<std::string> command; // ended with the recording, if it has not ended by then
    bool command_output_to_stderr = false;
    std::optional<Nanoseconds> duration;
    // After each round, with the time up to which the sink has all events.  False stops.
    std::function<bool(Nanoseconds)> go_on;
};

// Returns the command's exit status if it ended by itself.  Stops early at an interrupt: call
// catch_interrupts() before making the sources.
std::optional<int> record(Plan& plan, Sink& sink);

} // namespace memweir::trace
