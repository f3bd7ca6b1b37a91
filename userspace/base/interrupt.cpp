// SPDX-License-Identifier: GPL-2.0-only
#include "base/interrupt.h"

#include "base/machine.h"

#include <csignal>

namespace memweir {
namespace {

int noted_signal;

extern "C" void note_signal(int number)
{
    __atomic_store_n(&noted_signal, number, __ATOMIC_RELAXED);
}

} // namespace

void catch_interrupts()
{
    struct sigaction action {};
    action.sa_handler = note_signal;
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE}) {
        struct sigaction old {};
        sigaction(number, nullptr, &old);
        // nohup's choice stands.
        if (number != SIGHUP || old.sa_handler != SIG_IGN) {
            sigaction(number, &action, nullptr);
        }
    }
}

int pending_interrupt()
{
    return __atomic_load_n(&noted_signal, __ATOMIC_RELAXED);
}

void throw_if_interrupted()
{
    if (pending_interrupt() != 0) {
        throw Interrupted();
    }
}

void pause_for(Nanoseconds duration)
{
    // In steps, as the signal may go to another thread.
    constexpr Nanoseconds step = 100 * millisecond;
    const Nanoseconds end = now() + duration;
    throw_if_interrupted();
    for (Nanoseconds time = now(); time < end; time = now()) {
        sleep_until(end - time < step ? end : time + step);
        throw_if_interrupted();
    }
}

} // namespace memweir
