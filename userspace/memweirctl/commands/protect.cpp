// SPDX-License-Identifier: GPL-2.0-only
#include "base/cpuset.h"
#include "base/machine.h"
#include "base/process.h"
#include "control/advice.h"
#include "control/device.h"
#include "control/module.h"
#include "memweirctl/commands/shared.h"

namespace memweir::cli {
namespace {

constexpr Option options[] = {{"cpus,cpu,c", "LIST", "also confine the command to these CPUs"}};

int run(const Arguments& arguments)
{
    const auto cpus = chosen_cpus(arguments);
    if (cpus) {
        require_online(*cpus);
        move_to(*cpus);
    }
    const Module module;
    const CpuList possible = cpus.value_or(online_cpus());
    const auto only_cpu = possible.size() == 1 ? std::optional(possible.front()) : std::nullopt;
    const bool binds = sections_bind(read_status(module, module.cpus()), only_cpu);
    const UniqueFd section = protect_family();
    if (!binds) {
        warn("no other CPU, and no group, has a protected limit below its normal one, so this "
             "protects nothing; see --protected-read in 'memweirctl set --help'");
    }
    execute(arguments.operands());
}

} // namespace

extern const Command protect_command{
    "protect",
    "-- COMMAND [ARGUMENT]...",
    "run a command while other work drops to its protected limits",
    "Run COMMAND in a protected section. Until it ends, the cores on which neither it nor one of "
    "its children runs are held to their protected limits, and so are groups that have such "
    "limits, wherever they run. The exit status is COMMAND's.\n\n"
    "The section is a descriptor that COMMAND inherits, so it ends however COMMAND dies, once its "
    "children are gone too, and early if COMMAND closes all its descriptors. It needs access to "
    "/dev/memweir. To protect only a part of a program, use <memweir/protect.h>; to protect it "
    "only while it is on a CPU, see --protect-priority in 'memweirctl set --help'.",
    options,
    "memweirctl set --cgroup /batch --protected-read 50M --protected-write 20M\n"
    "memweirctl protect --cpus 0 -- ./control-loop --hz 1000",
    run,
};

} // namespace memweir::cli
