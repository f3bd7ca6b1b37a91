// SPDX-License-Identifier: GPL-2.0-only
#include "base/text.h"
#include "memweirctl/commands/trace_shared.h"

namespace memweir::cli {
namespace {

using namespace trace;

constexpr Option locks_options[] = {
    {"lock", "ADDRESS", "print the history of this lock"},
    top_option,
    only_option,
    json_option,
    csv_option,
};

std::uint64_t parse_address(std::string_view text)
{
    const auto address = to_code(text);
    if (!address) {
        throw UsageError(quote(text) + " is not an address", "copy it from the list, with its 0x");
    }
    return *address;
}

int run_locks(const Arguments& arguments)
{
    const auto reader = open_recording(arguments, arguments.operands()[0]);
    Study study(*reader, top_of(arguments));
    study.add(analyse_locks(*reader, arguments.get("lock", parse_address)));
    return present(arguments, study.read());
}

} // namespace

extern const Command trace_locks_command{
    "trace locks",
    "FILE",
    "say who waited for which lock and on whom, and find deadlocks",
    "List the waits for glibc's mutexes, rwlocks and semaphores and, in a recording made with "
    "--add locks, for the kernel's locks. A deadlock is a cycle of threads that wait for each "
    "other, or a process all of whose threads wait for good. Only contended locks are seen.",
    locks_options,
    "memweirctl trace record --add locks --duration 5s -- ./server\n"
    "memweirctl trace locks memweir.trace\n"
    "memweirctl trace locks memweir.trace --lock 0x4a2f10",
    run_locks,
};

} // namespace memweir::cli
