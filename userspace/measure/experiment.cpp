// SPDX-License-Identifier: GPL-2.0-only
#include "measure/experiment.h"

#include "base/interrupt.h"
#include "base/machine.h"
#include "control/module.h"

namespace memweir {
namespace {

// A loop's sections are brief, so we wait for its next one.  The count shows the briefest, and
// the time one that stays open.
bool sections_are_opened(const Module& module)
{
    const auto totals = [&] {
        return std::pair(module.number("nr_sections"), module.number("section_usec"));
    };
    const auto before = totals();
    for (const Nanoseconds end = now() + second; before.first > 0 && now() < end;) {
        pause_for(10 * millisecond);
        if (totals() != before) {
            return true;
        }
    }
    return false;
}

} // namespace

Error live_work(const std::string& sign)
{
    return Error(
        sign + ": lifting the limits and starting hogs could make it miss its deadlines",
        "nothing was changed; stop that work first, or give --disturb if it may miss them");
}

Request begin_experiment(const Module& module, bool disturb)
{
    // This comes first, or another experiment's sections would pass for live work.
    Request experiment(module, Request::Kind::experiment);
    if (!disturb && sections_are_opened(module)) {
        throw live_work("live work is opening protected sections");
    }
    return experiment;
}

} // namespace memweir
