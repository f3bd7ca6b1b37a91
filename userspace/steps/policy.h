// SPDX-License-Identifier: GPL-2.0-only
// The definition of a step, which is the module's.
#pragma once

#include "steps/step.h"

#include <cstring>

extern "C" {
#include <policy/finder.h>
#include <policy/wakes.h>
}

namespace memweir {

static_assert(StepThread::sched_deadline == MW_PRIORITY_DEADLINE);

inline StepThread thread_of(const mw_who& who)
{
    return {who.tid, {who.name, strnlen(who.name, sizeof(who.name))}, who.priority};
}

} // namespace memweir
