// SPDX-License-Identifier: GPL-2.0-only
#include "base/interrupt.h"
#include "base/text.h"
#include "memweirctl/commands/trace_shared.h"
#include "trace/format/decoder.h"
#include "trace/record/collector.h"
#include "trace/record/follow.h"

#include <algorithm>

namespace memweir::cli {
namespace {

constexpr Option options[] = {
    elf_option,
    {"level,l", "LEVEL", "only log lines of this level or above: debug, info, warn or error"},
    {"name,tag,n", "NAMES", "only events with these names or tags, with commas between"},
    {"pid,p", "PID", "only this process"},
    {"once", "", "print what the rings hold now, and exit"},
    {"remove", "", "remove the rings of crashed programs once they are printed"},
    csv_option,
    {"json", "", "print one line of JSON for each event"},
};

unsigned parse_level(std::string_view text)
{
    const auto* found =
        std::find(std::begin(app::level_names), std::end(app::level_names), to_lower(trim(text)));
    if (found == std::end(app::level_names)) {
        throw UsageError(quote(text) + " is not a level", "use debug, info, warn or error");
    }
    return found - std::begin(app::level_names);
}

int run(const Arguments& arguments)
{
    catch_interrupts();
    app::follow({
        .path = arguments.operands().empty() ? app::ring_folder() : arguments.operands().front(),
        .binaries = items_of(arguments, "elf"),
        .names = items_of(arguments, "name"),
        .level = arguments.get("level", parse_level),
        .pid = arguments.get("pid", count_in<1, INT32_MAX>),
        .once = arguments.has("once"),
        .remove_after_crash = arguments.has("remove"),
        .form = form_of(arguments),
        .print = print,
        .warn = warn,
    });
    return exit_done;
}

} // namespace

extern const Command trace_follow_command{
    "trace follow",
    "[RINGS]",
    "print the events of instrumented programs, live or after a crash",
    "Print what programs that use <memweir/trace.h> still have in their rings, and then each new "
    "event, until Ctrl-C. It needs neither root nor the module, and shows the programs whose "
    "rings you may read.\n\n"
    "RINGS is a folder, by default $MEMWEIR_TRACE_DIR or /dev/shm, or one file memweir-trace.* "
    "from it, which may come from another machine. A program that crashed or was killed leaves "
    "its file there.\n\n"
    "Names and formats come from the program's file. If that was stripped, or is elsewhere, give "
    "the unstripped one with --elf.",
    options,
    "memweirctl trace follow --level warn\n"
    "memweirctl trace follow --name position,error --csv > values.csv\n"
    "memweirctl trace follow --elf build/robot memweir-trace.robot.412.Xq3bTz",
    run,
};

} // namespace memweir::cli
