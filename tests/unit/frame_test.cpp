// SPDX-License-Identifier: GPL-2.0-only
#include "control/frame.h"

#include <gtest/gtest.h>

namespace memweir {
namespace {

TEST(Top, ThreadsAddUpToTheirProcess)
{
    ProcessTally tally;
    tally.add({2, false, 11, 10, "worker", 100 * MiB});
    tally.add({1, true, 10, 10, "main", 200 * MiB});
    tally.add({1, false, 11, 10, "worker", 300 * MiB});
    tally.add({1, false, 5, 5, "other", 200 * MiB});
    const auto processes = tally.take(2 * second);
    ASSERT_EQ(processes.size(), 2U);
    EXPECT_EQ(processes[0].command, "main");
    EXPECT_EQ(processes[0].cpus, (CpuList{1, 2}));
    EXPECT_EQ(processes[0].rate, (std::array{200 * MiB, 100 * MiB}));
    EXPECT_NEAR(processes[0].share, 0.75, 1e-6);
    EXPECT_TRUE(tally.take(second).empty());
}

} // namespace
} // namespace memweir
