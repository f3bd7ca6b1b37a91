// SPDX-License-Identifier: GPL-2.0-only
// The capture page and its HTTP server.
#pragma once

#include "base/file.h"
#include "base/units.h"

#include <functional>

namespace memweir::trace {

struct Site {
    std::string ui;          // where Perfetto is
    bool with_token = false; // always, on an address other than loopback
    std::function<std::string(Nanoseconds length)> capture; // gives a Perfetto trace
    std::function<std::string()> recording;                 // of the last capture
};

class Server {
public:
    // `address` is numeric.  Port 0 takes a free one.
    Server(const std::string& address, unsigned port, Site site);

    [[nodiscard]] std::string url() const;
    // Until an interrupt.
    void run();

private:
    // Nothing while the request is not whole.
    [[nodiscard]] std::optional<std::string> answer(const std::string& received) const;
    [[nodiscard]] bool is_our_host(std::string_view host) const;

    Site site_;
    UniqueFd socket_;
    std::string address_;
    std::string port_;
    std::string token_;
    bool loopback_ = true;
};

} // namespace memweir::trace
