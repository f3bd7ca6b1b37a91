// SPDX-License-Identifier: GPL-2.0-only
// What an event with two integers costs the thread that writes it.  The loggers take turns in
// short bursts, so all meet the same noise, and their readers catch up in between.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <memweir/trace.h>
#include <thread>
#include <vector>

// The peers are there only when tests/bench/host-instrumentation.sh builds this.
#ifdef WITH_PEERS
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "provider.h"

#include <quill/Backend.h>
#include <quill/Frontend.h>
#include <quill/LogMacros.h>
#include <quill/Logger.h>
#include <quill/sinks/NullSink.h>
#endif

namespace {

using Clock = std::chrono::steady_clock;

constexpr int burst = 1000; // two fit every logger's default buffer
constexpr int rounds = 301;

struct Case {
    const char* name;
    void (*run)();
    std::vector<double> ns = {};
};

template <void (*event)(int)>
void repeat()
{
    for (int i = 0; i < burst; ++i) {
        event(i);
    }
}

void enabled(int i)
{
    MEMWEIR_INFO("bench", "%d %d", i, i + 1);
}

void disabled(int i)
{
    MEMWEIR_DEBUG("bench", "%d %d", i, i + 1);
}

void system_clock(int /*i*/)
{
    Clock::now();
}

void counter(int /*i*/)
{
#ifdef __x86_64__
    __asm__ volatile("rdtsc" ::: "rax", "rdx");
#elif defined(__aarch64__)
    __asm__ volatile("mrs x0, cntvct_el0" ::: "x0");
#else
    Clock::now();
#endif
}

#ifdef WITH_PEERS
quill::Logger* logger;

void with_quill(int i)
{
    QUILL_LOG_INFO(logger, "{} {}", i, i + 1);
}

void with_lttng(int i)
{
    lttng_ust_tracepoint(bench, pair, i, i + 1);
}

bool add_peers(std::vector<Case>& cases)
{
    quill::BackendOptions options;
    // By default it polls, and so takes the queue's cache lines from the writer.
    options.sleep_duration = std::chrono::milliseconds(1);
    quill::Backend::start(options);
    logger = quill::Frontend::create_or_get_logger(
        "bench", quill::Frontend::create_or_get_sink<quill::NullSink>("null"));
    cases.push_back({"quill", repeat<with_quill>});
    cases.push_back({"lttng-ust", repeat<with_lttng>});
    return lttng_ust_tracepoint_enabled(bench, pair);
}
#endif

} // namespace

int main()
{
    std::vector<Case> cases{{"counter-read", repeat<counter>},
                            {"clock_gettime", repeat<system_clock>},
                            {"disabled", repeat<disabled>},
                            {"memweir", repeat<enabled>}};
#ifdef WITH_PEERS
    if (!add_peers(cases)) {
        std::fputs("LTTng is not recording\n", stderr);
        return 1;
    }
#endif
    if (memweir_trace_start(nullptr) != 0) {
        std::perror("memweir_trace_start");
        return 1;
    }
    for (int round = 0; round < rounds; ++round) {
        for (Case& each : cases) {
            std::this_thread::sleep_for(std::chrono::milliseconds(3));
            // Waking up costs a microsecond or two, which is no part of an event's cost.
            Clock::now();
            each.run();
            const Clock::time_point start = Clock::now();
            each.run();
            each.ns.push_back(
                std::chrono::duration<double, std::nano>(Clock::now() - start).count());
        }
    }
    for (Case& each : cases) {
        std::sort(each.ns.begin(), each.ns.end());
        std::printf("%-14s %8.2f %8.2f %8.2f\n", each.name, each.ns[rounds / 2] / burst,
                    each.ns[rounds / 10] / burst, each.ns[rounds * 9 / 10] / burst);
    }
}
