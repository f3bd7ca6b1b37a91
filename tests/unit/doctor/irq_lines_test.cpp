// SPDX-License-Identifier: GPL-2.0-only
// The verdicts themselves are tested on real faults: tests/guest/board-doctor*.sh.
#include "board/doctor/irq_lines.h"

#include <gtest/gtest.h>

namespace memweir::doctor {
namespace {

TEST(IrqLines, FindsThePmusColumnsWithACpuOffline)
{
    const IrqLines lines =
        parse_irq_lines("           CPU0       CPU2\n"
                        " 45:        487        499 GIC-0  28 Level  MCT\n"
                        " 68:          7          9  COMBINER  26 Edge  arm-pmu\n"
                        "Err:          0\n");
    ASSERT_EQ(lines.size(), 1U);
    EXPECT_EQ(lines[0].number, 68U);
    EXPECT_EQ(lines[0].taken, (std::map<unsigned, std::uint64_t>{{0, 7}, {2, 9}}));
    EXPECT_TRUE(parse_irq_lines("").empty());
}

TEST(IrqLines, AnotherCoresOwnOverflowsAreNoStray)
{
    const IrqLines before{{67, {{0, 10}, {1, 0}}, "0", "never"}};
    EXPECT_FALSE(find_stray(1, before, {{67, {{0, 900}, {1, 0}}, "0", "never"}}));
    EXPECT_EQ(find_stray(1, before, {{67, {{0, 900}, {1, 0}}, "0", "now"}}).value().cpu, 0U);
}

TEST(IrqLines, ADisabledLineIsBlamedOnItsOwnCpuOnly)
{
    const IrqLines lines{{68, {{0, 100000}, {1, 0}, {2, 0}}, "1", "then", true}};
    EXPECT_TRUE(find_stray(1, lines, lines).value().disabled);
    EXPECT_FALSE(find_stray(2, lines, lines));
}

} // namespace
} // namespace memweir::doctor
