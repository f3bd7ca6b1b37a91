// SPDX-License-Identifier: GPL-2.0-only
#include "board/selftest/selftest.h"

#include "base/format.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/text.h"
#include "board/selftest/report.h"
#include "memweirctl/commands/shared.h"

#include <algorithm>
#include <cstdio>

namespace memweir::cli {
namespace {

using selftest::Check;

constexpr Option options[] = {
    {"cpus,cpu,c", "LIST", "only these CPUs (default: all that are online)"},
    {"size,s", "SIZE", "the buffer, 1M or more (default: as for 'load')"},
    {"duration,d", "TIME", "how long each measurement takes, 10ms or more (default: 1s)"},
    disturb_option,
    {"json", "", "print the report as JSON, and the verdicts on standard error"},
};

Nanoseconds parse_span(std::string_view text)
{
    const Nanoseconds span = parse_duration(text);
    if (span < 10 * millisecond || span > 60 * second) {
        throw UsageError(quote(text) + " is out of range", "give 10ms to 1min");
    }
    return span;
}

int run(const Arguments& arguments)
{
    const selftest::Plan plan{
        chosen_cpus(arguments).value_or(online_cpus()), arguments.get("size", parse_buffer),
        arguments.get("duration", parse_span).value_or(second), arguments.has("disturb")};
    std::FILE* const verdicts = arguments.has("json") ? stderr : stdout;

    catch_interrupts();
    std::vector<Check> checks;
    selftest::run(plan, [&](const Check& check) {
        std::fputs(report_text(checks.emplace_back(check)).c_str(), verdicts);
        std::fflush(verdicts);
    });
    const auto failed = std::ranges::count_if(checks, &Check::failed);
    print(arguments.has("json") ? report_json(checks, plan.cpus, version()).pretty()
          : failed == 0         ? "\nNo check failed.\n"
                                : fmt::format("\nFailed checks: {}.\n", failed));
    return failed == 0 ? exit_done : exit_failed;
}

} // namespace

extern const Command selftest_command{
    "selftest",
    "",
    "try each of memweir's promises on this board",
    "Try overflow interrupts, the events' scale, accuracy for each pattern and scheduling class, a "
    "group, protection, the latency of a bystander, and cost. Each is judged by what its load "
    "measures for itself, and gets a verdict and, if it fails, a cure. The exit status is 1 if one "
    "fails.\n\n"
    "It needs root and an otherwise idle machine. All limits are lifted while it runs, and bind "
    "again however it ends. The JSON names the board and the kernel, but no host, user, task or "
    "path. Without --disturb, it refuses if protected sections are being opened.",
    options,
    "memweirctl selftest\n"
    "memweirctl selftest --json >selftest.json",
    run,
};

} // namespace memweir::cli
