// SPDX-License-Identifier: GPL-2.0-only
// Ctrl-C as an exception, so that destructors put back what a command changed.
#pragma once

#include "base/error.h"
#include "base/units.h"

namespace memweir {

class Interrupted : public Error {
public:
    Interrupted() : Error("interrupted") {}
};

// From now on SIGINT, SIGTERM, SIGHUP, SIGQUIT and SIGPIPE are noted and end blocking calls.
void catch_interrupts();

// The signal that was noted, or 0.
int pending_interrupt();
void throw_if_interrupted();

// Throws Interrupted as soon as a signal is noted.
void pause_for(Nanoseconds duration);

} // namespace memweir
