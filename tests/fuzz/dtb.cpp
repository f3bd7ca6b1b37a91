// SPDX-License-Identifier: GPL-2.0-only
// Sources: board/dt/*.cpp output/*.cpp perf/pmu.cpp
// Any bytes are refused with an Error, or are checked and repaired in every way without a crash.
#include "base/error.h"
#include "board/dt/coverage.h"
#include "board/dt/repair.h"

#include <numeric>

namespace {

using namespace memweir;

void try_repair(const dt::Tree& tree, const dt::Knowledge& knowledge, bool as_overlay)
{
    try {
        dt::carry_out(tree, dt::plan_repair(tree, knowledge), as_overlay);
    } catch (const Error&) {
    }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    try {
        const dt::Tree tree({reinterpret_cast<const char*>(data), size}, "input");
        dt::Cells spis(dt::check(tree).cores.size());
        std::iota(spis.begin(), spis.end(), 16);
        for (const bool as_overlay : {false, true}) {
            try_repair(tree, {}, as_overlay);
            try_repair(tree, {spis, false}, as_overlay);
            try_repair(tree, {{}, true}, as_overlay);
            try_repair(tree, {{}, false, 7, true}, as_overlay);
        }
    } catch (const Error&) {
    }
    return 0;
}
