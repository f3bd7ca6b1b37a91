// SPDX-License-Identifier: GPL-2.0-only
// The step finder, on the events that the kernel would give of small programs.  Times are in us.
#include "steps/finder.h"

#include <algorithm>
#include <gtest/gtest.h>

namespace memweir {
namespace {

// As sched_switch spells them.
constexpr std::int64_t runnable = 0, sleeping = 1, on_disk = 2, stopped = 4, held = 0x80,
                       preempted = 0x100;
constexpr std::uint8_t in_task = 0, hard = 0x08, soft = 0x10;
constexpr std::int64_t absolute = 0, relative = 1;
constexpr int idle = 0, loop = 7, planner = 8, actuator = 9, server = 10, logger = 11, relay = 12;

using Lengths = std::vector<Nanoseconds>;

// Its numbers, and then a name.
Format format_of(const char* name, const std::vector<std::string>& numbers, const char* text = "")
{
    Format format{1, name, {}};
    for (const std::string& number : numbers) {
        format.fields.push_back(
            {number, 8 * (format.fields.size() + 1), 8, Field::Style::signed_number});
    }
    format.fields.push_back({text, 8 * (numbers.size() + 1), 0, Field::Style::text});
    return format;
}

Aim::Test is(int tid)
{
    return [tid](const StepThread& thread) { return thread.tid == tid; };
}

class Steps : public testing::Test {
protected:
    void wake(Nanoseconds time, int tid, int by, std::uint8_t context = in_task)
    {
        add(time, waking_, by, context, {tid, prios[tid]}, names_[tid]);
    }
    void out(Nanoseconds time, int tid, std::int64_t state = sleeping)
    {
        add(time, switch_, tid, in_task, {tid, prios[tid], state}, names_[tid]);
    }
    void set(Nanoseconds time, int tid, Nanoseconds expiry, std::int64_t mode = absolute)
    {
        add(time, start_, tid, in_task, {tid, expiry * microsecond + skew, mode});
    }
    void expire(Nanoseconds time, int tid, std::uint8_t context = hard)
    {
        add(time, expiry_, idle, context, {tid, time * microsecond + skew});
    }
    // It is woken 5 us after the time that it asks for.
    void sleep(Nanoseconds time, int tid, Nanoseconds until, std::int64_t mode = absolute)
    {
        set(time, tid, until, mode);
        if (until > time) {
            out(time, tid);
        }
        expire(std::max(time, until + 5), tid);
        wake(std::max(time, until + 5), tid, idle, hard);
    }
    void interrupt(Nanoseconds time) { add(time, handler_, idle, hard, {}, "eth0"); }
    void exit(Nanoseconds time, int tid) { add(time, exit_, tid, in_task, {}); }
    void scope(Nanoseconds begin, Nanoseconds end, const std::string& name)
    {
        events_.emplace(begin, [=](StepFinder& finder) {
            finder.scope_began(begin * microsecond, loop, name, second);
        });
        events_.emplace(
            end, [=](StepFinder& finder) { finder.scope_ended(end * microsecond, loop, name); });
    }
    void lose(Nanoseconds time)
    {
        events_.emplace(time, [=](StepFinder& finder) { finder.events_lost(time * microsecond); });
    }

    void events_end_before(Nanoseconds time)
    {
        events_.erase(events_.lower_bound(time), events_.end());
    }

    // `step` gets each release and its number, and returns when the loop is ready to sleep.
    void run(int count, const std::function<Nanoseconds(Nanoseconds, int)>& step,
             std::int64_t mode = absolute)
    {
        Nanoseconds time = 100;
        for (int i = 0; i < count; i++) {
            sleep(time, loop, 1000 + 1000 * i, mode);
            time = step(1000 + 1000 * i, i);
        }
        sleep(time, loop, time + 1300, relative);
        exit(time + 9000, loop);
    }

    Lengths find(const Aim& aim = {[](const StepThread& thread) { return thread.priority > 0; }},
                 bool scopes = false)
    {
        found.clear();
        StepFinder finder({aim}, StepFinder::usual_patience, [&](Step&& step) {
            if (step.scope.empty() != scopes) {
                found.push_back(std::move(step));
            }
        });
        for (const auto& [time, event] : events_) {
            event(finder);
        }
        finder.finish(std::max(events_.rbegin()->first, over) * microsecond);
        std::ranges::sort(found, {}, &Step::begin);
        Lengths lengths;
        for (const Step& step : found) {
            lengths.push_back(step.length() / microsecond);
        }
        return lengths;
    }

    std::map<int, std::int64_t> prios{{loop, 19},    {planner, 20}, {actuator, 21},
                                      {server, 120}, {logger, 120}, {relay, 49}};
    Nanoseconds skew = 0; // of the timers' clock, in ns
    Nanoseconds over = 0;
    std::vector<Step> found;

private:
    void add(Nanoseconds time, const Format& format, int by, std::uint8_t context,
             const std::vector<std::int64_t>& numbers, const std::string& text = "")
    {
        std::string raw(8, '\0');
        raw[2] = static_cast<char>(context);
        raw.append(reinterpret_cast<const char*>(numbers.data()), 8 * numbers.size()).append(text);
        events_.emplace(time, [=, &format](StepFinder& finder) {
            finder.take({format, raw, time * microsecond, 0, by});
        });
    }

    const Format waking_ = format_of("sched_waking", {"pid", "prio"}, "comm");
    const Format switch_ =
        format_of("sched_switch", {"prev_pid", "prev_prio", "prev_state"}, "prev_comm");
    const Format start_ = format_of("hrtimer_start", {"hrtimer", "softexpires", "mode"});
    const Format expiry_ = format_of("hrtimer_expire_entry", {"hrtimer", "now"});
    const Format handler_ = format_of("irq_handler_entry", {}, "name");
    const Format exit_ = format_of("sched_process_exit", {});
    std::map<int, std::string> names_{{relay, "irq/30-eth0"}};
    std::multimap<Nanoseconds, std::function<void(StepFinder&)>> events_;
};

TEST_F(Steps, OneRunsFromItsTimersExpiryOnAnyClock)
{
    skew = 1'700'000'000 * second;
    run(3, [](Nanoseconds release, int i) { return release + 60 + i; });
    EXPECT_EQ(find(), (Lengths{60, 61, 62}));
    EXPECT_EQ(found[0].begin, millisecond);
    EXPECT_EQ(found[0].period, millisecond);
}

TEST_F(Steps, StartUpAndExitAreNone)
{
    out(10, loop);
    wake(20, loop, server);
    sleep(30, loop, 50, relative);
    run(4, [](Nanoseconds release, int) { return release + 60; });
    out(6000, loop); // to join a thread
    wake(9000, loop, server);
    EXPECT_EQ(find(), Lengths(4, 60));
}

TEST_F(Steps, PreemptionHoldsDisksLocksAndNapsArePartOfIt)
{
    run(6, [&](Nanoseconds at, int i) {
        out(at + 10, loop, i % 2 == 0 ? preempted : runnable);
        out(at + 20, loop, i % 2 == 0 ? held : on_disk);
        wake(at + 50, loop, idle, hard);
        out(at + 60, loop);
        wake(at + 100, loop, logger);
        sleep(at + 110, loop, at + 700, i % 2 == 0 ? relative : absolute);
        return at + 800 + i;
    });
    EXPECT_EQ(find(), (Lengths{800, 801, 802, 803, 804, 805}));
}

TEST_F(Steps, ABacklogCountsFromEachRelease)
{
    run(6, [](Nanoseconds at, int i) { return i >= 1 && i <= 3 ? 4400 + 100 * i : at + 60; });
    EXPECT_EQ(find(), (Lengths{60, 2500, 1600, 700, 60, 60}));
}

TEST_F(Steps, AnOverrunOfAPeriodicTimerIsOneMiss)
{
    out(100, loop);
    set(100, loop, 1000);
    for (const Nanoseconds at : {1000, 2000, 3000, 4000, 8000, 9000}) {
        // As on PREEMPT_RT, where a thread runs such timers.
        expire(at + 300, loop, soft);
        wake(at + 300, loop, relay, soft);
        set(at + 310, loop, at + 1000);
        out(at == 4000 ? 7500 : at + 400, loop);
    }
    expire(5000, loop, soft);
    set(7400, loop, 8000);
    EXPECT_EQ(find(), (Lengths{400, 400, 400, 3400, 2500, 400, 400}));
}

TEST_F(Steps, ALoopWithRelativeSleepsHasThemToo)
{
    const auto step = [&](Nanoseconds at, int i) {
        out(at + 20, loop);
        wake(at + 600, loop, server); // longer than it sleeps
        wake(at + 10, server, loop);
        out(at + 601, server);
        return at + 700 + i % 2;
    };
    run(8, step, relative);
    EXPECT_EQ(find(), (Lengths{700, 701, 700, 701, 700, 701, 700, 701}));
    EXPECT_TRUE(found[1].members.at(1).awaited);
}

class Chain : public Steps {
protected:
    // The loop wakes the planner and a logger, and the planner the actuator.
    void run_chain(const std::function<Nanoseconds(Nanoseconds, int)>& plan)
    {
        out(200, planner);
        run(8, [&](Nanoseconds at, int i) {
            wake(at + 40, logger, loop);
            out(at + 900, logger);
            if (at + 50 >= planned_) {
                wake(at + 50, planner, loop);
            }
            planned_ = plan(std::max(at + 50, planned_), i);
            wake(planned_, actuator, planner);
            if (planned_ < at + 1050) {
                out(planned_, planner);
            }
            out(planned_ + 30, actuator);
            return at + 60;
        });
    }

private:
    Nanoseconds planned_ = 0;
};

TEST_F(Chain, EndsWithItsLastRealTimeMember)
{
    prios[planner] = 120;
    run_chain([](Nanoseconds at, int) { return at + 100; });
    EXPECT_EQ(find(), Lengths(8, 180));
    std::map<int, bool> awaited;
    for (const Member& member : found[3].members) {
        awaited[member.tid] = member.awaited;
    }
    EXPECT_EQ(awaited, (std::map<int, bool>{
                           {loop, true}, {planner, true}, {actuator, true}, {logger, false}}));
}

TEST_F(Chain, NamesChooseItsEndsOrOneStage)
{
    run_chain([](Nanoseconds at, int) { return at + 100; });
    EXPECT_EQ(find({is(loop), {}, true}), Lengths(8, 180));
    EXPECT_EQ(find({is(planner), {}, true}), Lengths(8, 100));
    EXPECT_EQ(find({is(loop), is(logger), true}), Lengths(8, 900));
    EXPECT_EQ(find({is(planner), is(actuator), true}), Lengths(8, 130));
}

TEST_F(Chain, AMembersWaitPastTheNextReleaseMakesBothLate)
{
    run_chain([&](Nanoseconds at, int i) {
        out(at + 10, planner);
        const Nanoseconds done = at + (i == 4 ? 1200 : 50);
        interrupt(done);
        wake(done, planner, idle, hard);
        return done + 50;
    });
    EXPECT_EQ(find(), (Lengths{180, 180, 180, 180, 1430, 430, 180, 180}));
}

TEST_F(Chain, AMembersLongWaitForALockIsNoCall)
{
    run_chain([&](Nanoseconds at, int) {
        out(at + 10, planner);
        wake(at + 450, planner, server);
        out(at + 460, server);
        wake(at + 900, server, idle, hard);
        return at + 500;
    });
    EXPECT_EQ(find(), Lengths(8, 580));
}

TEST_F(Chain, NorDoesItsLongWaitForADeviceMakeItALeader)
{
    run_chain([&](Nanoseconds at, int) {
        out(at + 10, planner);
        interrupt(at + 750);
        wake(at + 750, planner, idle, hard);
        return at + 800;
    });
    EXPECT_EQ(find(), Lengths(8, 880));
}

TEST_F(Steps, TwoLongWaitsForDevicesInACycleAreUnclear)
{
    for (Nanoseconds at = 1000; at < 8000; at += 1000) {
        for (const Nanoseconds time : {at, at + 400}) {
            interrupt(time);
            wake(time, loop, idle, hard);
            out(time + 20, loop);
        }
    }
    find();
    EXPECT_TRUE(found.at(0).unclear);
}

TEST_F(Steps, ADevicesInterruptReleasesThroughItsThread)
{
    for (Nanoseconds at = 1000; at < 6000; at += 1000) {
        interrupt(at);
        wake(at + 2, relay, idle, hard);
        wake(at + 400, loop, relay);
        out(at + 900, relay);
        out(at + 450, loop);
    }
    EXPECT_EQ(find(), Lengths(5, 450));
}

TEST_F(Steps, ASchedDeadlineLoopSleepsByYielding)
{
    prios[loop] = -1;
    Nanoseconds last = 0;
    // Its timer goes by the scheduler's clock, which here keeps only every other period exactly.
    for (const Nanoseconds at : {1000, 2001, 3000, 4001, 5000, 6001, 7000}) {
        set(last + 70, loop, at);
        out(last + 71, loop, runnable);
        expire(at + 3, loop);
        last = at;
    }
    exit(7070, loop);
    EXPECT_EQ(find(), Lengths(6, 71));
}

TEST_F(Steps, OneThatIsStuckAtTheEndIsUnfinished)
{
    for (Nanoseconds at = 1000; at < 5000; at += 1000) {
        sleep(at - 940, loop, at);
    }
    out(4030, loop); // for a lock
    over = 9000;
    EXPECT_EQ(find(), (Lengths{60, 60, 60, 5000}));
    EXPECT_FALSE(found.back().finished);
}

TEST_F(Steps, TimersWithNoPeriodAreUnclear)
{
    Nanoseconds time = 0;
    for (const Nanoseconds length : {500, 900, 1300, 600, 1000, 1400, 700, 1100, 800, 1200}) {
        sleep(time + 50, loop, time + length, relative);
        time += length;
    }
    find();
    EXPECT_TRUE(found.at(0).unclear);
}

TEST_F(Steps, NoneSpansALossOrAStop)
{
    run(6, [](Nanoseconds at, int) { return at + 60; });
    lose(2030);
    out(4030, loop, stopped);
    const Lengths lengths = find();
    EXPECT_EQ(lengths, Lengths(lengths.size(), 60));
    EXPECT_GE(lengths.size(), 3U);
    EXPECT_EQ(std::ranges::count(found, 2 * millisecond, &Step::begin), 0);
    EXPECT_EQ(std::ranges::count(found, 4 * millisecond, &Step::begin), 0);
}

TEST_F(Steps, OnlyTheFirstScopeBeginsAtTheRelease)
{
    run(3, [&](Nanoseconds at, int i) {
        scope(at + 20, at + (i == 2 ? 99'000 : 80), "frame");
        scope(at + 30, at + 40, "filter");
        return at + 90;
    });
    events_end_before(50'000);
    EXPECT_EQ(find({is(0)}, true), (Lengths{80, 10, 80, 10, 9090, 10}));
    EXPECT_FALSE(found[4].finished) << "it was open when its thread ended";
}

} // namespace
} // namespace memweir
