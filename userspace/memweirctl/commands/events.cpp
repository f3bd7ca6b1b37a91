// SPDX-License-Identifier: GPL-2.0-only
#include "base/machine.h"
#include "control/event_report.h"
#include "memweirctl/commands/shared.h"

namespace memweir::cli {
namespace {

constexpr Option options[] = {
    {"list,l", "", "list the events that have names; each NAME is then a word to search for"},
    {"cpus,cpu,c", "LIST", "the CPUs to ask (default: all, or the first for names)"},
    json_option,
};

int run(const Arguments& arguments)
{
    const Form form = form_of(arguments);
    const CpuList cpus = chosen_cpus(arguments).value_or(online_cpus());
    const std::vector<std::string>& words = arguments.operands();
    require_online(cpus);
    if (arguments.has("list")) {
        print(render(find_events(cpus.front(), words), form));
    } else if (words.empty()) {
        print(render_counted(Module(), cpus, form));
    } else {
        std::vector<NamedEvent> events;
        events.reserve(words.size());
        for (const std::string& word : words) {
            events.push_back(resolve_event(word, cpus.front()));
        }
        print(render(events, form));
    }
    return exit_done;
}

} // namespace

extern const Command events_command{
    "events",
    "[NAME]...",
    "show what each CPU counts; list and encode event names",
    "Show which events stand for reads and write-backs on each CPU, and the caveat for that kind "
    "of core. Before the module is loaded, these are the defaults that it will pick.\n\n"
    "With a NAME, show its code. Names come from libpfm4 and from the PMU's folder in sysfs; "
    "r17, 0x17, TYPE:CONFIG and event=0x2e,umask=0x41 work too. 'memweirctl set --read-event' "
    "takes the same.",
    options,
    "memweirctl events\n"
    "memweirctl events --list refill\n"
    "memweirctl events --cpus 4 l2d_cache_wb",
    run,
};

} // namespace memweir::cli
