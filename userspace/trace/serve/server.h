// SPDX-License-Identifier: GPL-2.0-only
// The capture page and its HTTP server.
#pragma once

#include "base/units.h"

#include <functional>

namespace memweir::trace {

struct Service {
    std::string ui;          // where Perfetto is
    bool with_token = false; // asked of our own user too; always, unless on loopback
    std::function<std::string(Nanoseconds length)> capture; // gives a Perfetto trace
    std::function<std::string()> recording;                 // of the last capture
    // Once it listens: the address for the user who started it, and that for all others.
    std::function<void(const std::string&, const std::string&)> announce;
};

// Until an interrupt.  `address` is numeric, and port 0 takes a free one.
void serve(const std::string& address, unsigned port, const Service& service);

} // namespace memweir::trace
