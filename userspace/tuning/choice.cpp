// SPDX-License-Identifier: GPL-2.0-only
#include "tuning/choice.h"

#include "base/text.h"
#include "tuning/bench.h"

namespace memweir {

Settings settings_for(const Choice& choice, const BenchPlan& plan, const Settings& present)
{
    Settings changes;
    // Sharing would let the co-runners past any limit, as the critical CPUs have none.
    changes.put(knob("sharing"), {}, "none");
    changes.put(knob("period"), {}, std::to_string(choice.period_us));
    for (const Direction& direction : directions()) {
        changes.put_limit(direction.limit, plan.critical_cpus, unlimited);
    }
    put_co_runner_limit(changes, plain_limit, choice.limit, plan, present);
    if (choice.protection) {
        // One critical task's section slows another only if that was chosen.
        changes.put_unlimited(plan.critical_cpus);
        put_co_runner_limit(changes, protected_limit, choice.protected_limit, plan, present);
        changes.put_limit(knob("protected_read"), choice.protection->yielding,
                          choice.protected_limit);
        changes.put(knob("protect_priority"), {}, std::to_string(choice.protection->priority));
        const bool protect = choice.protection->kind == Protection::Kind::group;
        if (plan.group && (protect || present.number(knob("protect"), *plan.group) != 0)) {
            changes.put(knob("protect"), *plan.group, protect ? "1" : "0");
        }
    }
    return changes;
}

std::string describe(const Choice& choice)
{
    std::vector<std::string> parts;
    const Protection protection = choice.protection.value_or(Protection());
    if (protection.kind != Protection::Kind::none) {
        parts.push_back(format_rate(choice.protected_limit) +
                        (protection.kind == Protection::Kind::own_sections ? " in its own sections"
                         : protection.kind == Protection::Kind::group
                             ? " while its cgroup runs"
                             : " while priority " + std::to_string(protection.priority) + " runs"));
    }
    if (!protection.yielding.empty()) {
        parts.back() += " (" + name_cpus(protection.yielding) + " too)";
    }
    if (choice.limit != unlimited) {
        parts.push_back(format_rate(choice.limit) + " always, period " +
                        format_duration(static_cast<Nanoseconds>(choice.period_us) * microsecond));
    }
    return parts.empty() ? "no limit" : join(parts, ", ");
}

} // namespace memweir
