// SPDX-License-Identifier: GPL-2.0-only
#include "perf/step.h"

#include <gtest/gtest.h>

namespace memweir {
namespace {

// As sched_switch spells them.
constexpr std::uint64_t runnable = 0, sleeping = 1, on_disk = 2, stopped = 4, dead = 0x10,
                        held = 0x80, preempted = 0x100;
constexpr int loop = 7, other = 8;
constexpr int fifo_80 = 19, normal = 120;

struct Steps : testing::Test, StepFinder {
    std::vector<Nanoseconds> lengths;

    void note(const std::optional<Step>& step)
    {
        if (step) {
            lengths.push_back(step->length());
        }
    }
    void timer(Nanoseconds time, int running = 0)
    {
        note(woken(time, loop, fifo_80, running, true));
    }
    void woken_by_other(Nanoseconds time) { note(woken(time, loop, fifo_80, other, false)); }
    void out(Nanoseconds time, std::uint64_t state)
    {
        note(switched_out(time, loop, fifo_80, state));
    }
    void expect(const std::vector<Nanoseconds>& expected) const { EXPECT_EQ(lengths, expected); }
};

TEST_F(Steps, StartUpAndExitAreNotSteps)
{
    born(loop);
    out(10, on_disk);
    woken_by_other(20);
    out(30, sleeping);
    timer(1000);
    EXPECT_EQ(under_way(loop), 1000);
    out(1060, sleeping);
    EXPECT_FALSE(under_way(loop));
    timer(2000);
    out(9000, dead);
    expect({60});
    EXPECT_TRUE(unfinished(9999).empty());
}

TEST_F(Steps, AStartSignalIsStartUpAndLaterMessagesAreSteps)
{
    born(loop);
    out(10, sleeping);
    for (const Nanoseconds time : {1000, 2000, 3000}) {
        woken_by_other(time);
        out(time + time / 100, sleeping);
    }
    expect({20, 30});
}

TEST_F(Steps, AWaitForADiskInStartUpDoesNotUseUpTheStartSignal)
{
    born(loop);
    out(10, on_disk);
    timer(20);
    out(30, sleeping);
    woken_by_other(1000);
    out(1900, sleeping);
    expect({});
}

TEST_F(Steps, PreemptionHoldsAndDisksArePartOfIt)
{
    timer(1000);
    out(1010, preempted);
    out(1020, runnable);
    out(1030, held);
    timer(1200);
    out(1210, on_disk);
    timer(1300);
    out(1400, sleeping);
    expect({400});
}

TEST_F(Steps, SoIsAWaitForALock)
{
    timer(1000);
    priority_inherited(loop, other);
    out(1010, sleeping);
    priority_inherited(other, other);
    woken_by_other(1100);
    futex_entered(loop, 128, 2);
    out(1110, sleeping);
    woken_by_other(1200);
    futex_left(loop);
    futex_entered(loop, 128 + 9, 2); // a condition variable
    out(1300, sleeping);
    expect({300});
}

TEST_F(Steps, ALockThatCameWithoutSleepDoesNotHideTheNextWait)
{
    timer(1000);
    priority_inherited(loop, other);
    priority_inherited(other, other);
    out(1050, sleeping);
    timer(2000);
    futex_entered(loop, 6, 0);
    futex_left(loop);
    out(2060, sleeping);
    expect({50, 60});
}

TEST_F(Steps, ALoopThatIsTooLateToSleepStillHasSteps)
{
    timer(1000);
    timer(2500, loop);
    timer(4100, loop);
    expect({1500, 1600});
    EXPECT_EQ(unfinished(4400).at(0).length(), 300);
}

TEST_F(Steps, NoneSpansALossAStopOrAnUnseenWakeUp)
{
    out(500, sleeping);
    timer(1000);
    scheduler_events_lost();
    out(5000, sleeping);
    timer(6000);
    out(6010, stopped);
    out(9000, sleeping);
    expect({});
}

TEST_F(Steps, AnInheritedPriorityIsNotTheThreadsOwn)
{
    woken(0, loop, normal, 0, true);
    EXPECT_EQ(switched_out(1, loop, fifo_80, sleeping).value_or(Step()).end, 1);
    woken(2, loop, normal, 0, true);
    EXPECT_EQ(switched_out(3, loop, fifo_80, sleeping).value_or(Step()).priority, 0);
    woken(4, loop, fifo_80, 0, true);
    EXPECT_EQ(switched_out(5, loop, fifo_80, sleeping).value_or(Step()).priority, 80);
    woken(6, loop, -1, 0, true);
    EXPECT_EQ(switched_out(7, loop, -1, sleeping).value_or(Step()).priority, Step::sched_deadline);
}

TEST_F(Steps, ScopesNestAndDoNotSpanALoss)
{
    scope_began(100, loop, "frame", 900);
    scope_began(110, loop, "filter", 50);
    note(scope_ended(150, loop, "filter"));
    note(scope_ended(160, other, "frame"));
    EXPECT_EQ(scope_ended(300, loop, "frame").value_or(Step()).deadline, 900);
    scope_began(1000, loop, "frame", 900);
    scopes_lost(loop);
    note(scope_ended(5000, loop, "frame"));
    expect({40});
}

} // namespace
} // namespace memweir
