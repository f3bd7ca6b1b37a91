// SPDX-License-Identifier: GPL-2.0-only
#include "base/cpuset.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "measure/light_task.h"
#include "scratch.h"

#include <csignal>
#include <gtest/gtest.h>
#include <sys/wait.h>

namespace memweir {
namespace {

// SIGSTOP stands for the module.
TEST(LightTask, TimesAHoldWhileItLastsAndAfterwards)
{
    LightTask task(within_reach(online_cpus()), "", MiB);
    const int pid = task.pid();
    ASSERT_GT(pid, 0);
    kill(pid, SIGSTOP);
    ASSERT_EQ(waitpid(pid, nullptr, WUNTRACED), pid);
    pause_for(105 * millisecond);
    EXPECT_GE(task.longest_hold(), 100 * millisecond);
    kill(pid, SIGCONT);
    pause_for(50 * millisecond);
    EXPECT_GE(task.longest_hold(), 100 * millisecond);

    const Nanoseconds start = now();
    task.restart();
    const auto afresh = task.longest_hold();
    EXPECT_LE(afresh.value_or(INT64_MAX), now() - start);
}

TEST(LightTask, HasNoFigureIfItCannotJoinTheCgroup)
{
    const Scratch scratch;
    LightTask task(within_reach(online_cpus()), scratch / "gone", MiB);
    EXPECT_EQ(task.longest_hold(), std::nullopt);
}

} // namespace
} // namespace memweir
