// SPDX-License-Identifier: GPL-2.0-only
// Properties of a group's budget: module/policy/stint.c, with a core for each simulated task.
#include "core_model.h"

#include <array>
#include <deque>
#include <gtest/gtest.h>

namespace memweir::test {
namespace {

constexpr u64 period_ns = 1'000'000;
constexpr u64 step_ns = period_ns / 20;
constexpr u64 windows = 300;

struct Task {
    mw_group_budget* group = nullptr;
    u64 speed = 0;        // events a step
    u64 switch_every = 0; // events; 0 for never
    u64 writes_too = 0;   // 0 or 1
    mw_stint stint{};
    mw_ticket ticket{};
    mw_claim claim{}; // with no tab: a hog
    bool held = false;
    u64 bytes = 0;
};

struct Machine {
    std::deque<mw_group_budget> groups;
    std::deque<Task> tasks;
    mw_moment at{7 * period_ns, 0, 0};
    bool protecting = false;
    u64 worst_window = 0;

    void set(mw_group_budget& group, u64 budget, u64 protected_budget = 0, u64 write_budget = 0)
    {
        const auto limit = [](u64 bytes) { return bytes != 0 ? bytes * 1000 : MW_NO_LIMIT; };
        const mw_group_config config{
            1000, 4, {limit(budget), limit(write_budget)}, {limit(protected_budget), MW_NO_LIMIT}};
        ++at.epoch;
        mw_group_configure(&group, &config, &at);
    }

    mw_group_budget& add_group(u64 budget, mw_group_budget* parent = nullptr)
    {
        mw_group_budget& group = groups.emplace_back();
        group.parent = parent;
        set(group, budget);
        return group;
    }

    Task& add_task(mw_group_budget& group, u64 speed)
    {
        Task& task = tasks.emplace_back();
        task.group = &group;
        task.speed = speed;
        std::ranges::fill(task.stint.bytes_per_event, line_bytes);
        mw_stint_begin(&task.stint, &group, protecting);
        return task;
    }

    void charge(Task& task, u64 events) const
    {
        const std::array both{static_cast<u32>(events), static_cast<u32>(events * task.writes_too)};
        mw_stint_charge(&task.stint, both.data(), &at);
        task.stint.protecting = protecting;
        task.bytes += events * line_bytes;
    }

    void switch_task(Task& task) const
    {
        mw_stint_end(&task.stint);
        mw_stint_begin(&task.stint, task.group, protecting);
    }

    void step(Task& task) const
    {
        for (u64 left = task.speed; left > 0;) {
            charge(task, 0);
            if (task.held) {
                if (!mw_stint_admit(&task.stint, &task.claim, &task.ticket, &at)) {
                    switch_task(task);
                    return;
                }
                task.held = false;
            }
            s64 cap = task.stint.cap[MW_READ];
            cap = task.writes_too != 0 ? std::min(cap, task.stint.cap[MW_WRITE]) : cap;
            const u64 overflow = (static_cast<u64>(std::max<s64>(cap, 1)) - 1) / line_bytes + 1;
            const u64 events = std::min({left, overflow, task.switch_every - 1});
            charge(task, events);
            left -= events;
            if (events < overflow && task.switch_every != 0) {
                switch_task(task);
            } else if (mw_stint_renew(&task.stint, &task.claim) != MW_BAR_NONE) {
                task.held = true;
                task.ticket = {};
            }
        }
    }

    [[nodiscard]] u64 total(const mw_group_budget* only = nullptr) const
    {
        u64 bytes = 0;
        for (const Task& task : tasks) {
            bytes += only == nullptr || task.group == only ? task.bytes : 0;
        }
        return bytes;
    }

    void run(u64 count)
    {
        for (u64 window = 0; window < count; ++window) {
            const u64 before = total();
            for (u64 ns = 0; ns < period_ns; ns += step_ns, at.now_ns += step_ns) {
                for (Task& task : tasks) {
                    step(task);
                }
            }
            worst_window = std::max(worst_window, total() - before);
        }
    }
};

// The last turn may reach into the next window, and each task may have drawn a credit.
void expect_budgets(u64 bytes, u64 budget, u64 tasks)
{
    EXPECT_LE(bytes, budget * windows + tasks * MW_CREDIT_MIN * line_bytes + budget);
    EXPECT_GE(bytes, budget * windows * 99 / 100);
}

TEST(Stint, HogsShareTheBudgetEvenly)
{
    for (int seed = 0; seed < seeds && !HasFailure(); ++seed) {
        SCOPED_TRACE(seed);
        Dice dice(seed);
        Machine machine;
        const u64 budget = dice.scaled(16'384, 10'000'000);
        const u64 count = dice.scaled(1, 32);
        mw_group_budget& group = machine.add_group(budget);
        for (u64 i = 0; i < count; ++i) {
            machine.add_task(group, dice.scaled(budget / line_bytes, budget));
        }
        machine.run(windows);
        expect_budgets(machine.total(), budget, count);
        EXPECT_LE(machine.worst_window, budget * 5 / 4 + count * (MW_CREDIT_MIN + 1) * line_bytes);
        for (const Task& task : machine.tasks) {
            EXPECT_GE(task.bytes, machine.total() / count / 2);
        }
        EXPECT_EQ(group.account[MW_READ].bytes, machine.total());
        EXPECT_EQ(group.account[MW_READ].escaped, 0U);
    }
}

TEST(Stint, LimitsNest)
{
    for (int seed = 0; seed < seeds && !HasFailure(); ++seed) {
        SCOPED_TRACE(seed);
        Dice dice(seed);
        Machine machine;
        const u64 budget = dice.scaled(100'000, 10'000'000);
        const u64 inner_budget = dice.scaled(16'384, 2 * budget);
        mw_group_budget& outer = machine.add_group(budget);
        mw_group_budget& inner = machine.add_group(inner_budget, &machine.add_group(0, &outer));
        for (mw_group_budget* group : {&outer, &inner, &inner}) {
            machine.add_task(*group, budget);
        }
        machine.run(windows);
        expect_budgets(machine.total(), budget, 3);
        EXPECT_LE(machine.total(&inner), inner_budget * (windows + 1));
        EXPECT_GT(machine.total(&inner), std::min(inner_budget, budget) * windows / 4);
    }
}

TEST(Stint, TwoLimitsDoNotStarveATaskThatNeedsBoth)
{
    for (const u64 write_budget : {50'000, 100'000, 200'000}) {
        Machine machine;
        mw_group_budget& group = machine.add_group(0);
        machine.set(group, 100'000, 0, write_budget);
        for (int i = 0; i < 6; ++i) {
            machine.add_task(group, 10'000).writes_too = 1;
        }
        machine.run(windows);
        const u64 budget = std::min<u64>(write_budget, 100'000);
        EXPECT_LE(machine.total(), budget * (windows + 1)) << write_budget;
        EXPECT_GE(machine.total(), budget * windows * 97 / 100) << write_budget;
    }
}

TEST(Stint, SwitchingOftenIsNoWayRound)
{
    Machine machine;
    mw_group_budget& group = machine.add_group(100'000);
    machine.add_task(group, 2000).switch_every = MW_CREDIT_MIN / 2;
    machine.run(windows);
    EXPECT_LE(machine.total(), 100'000 * (windows + 1));
}

TEST(Stint, NeitherIsChangingTheSettings)
{
    for (int seed = 0; seed < seeds; ++seed) {
        Dice dice(seed);
        Machine machine;
        mw_group_budget& group = machine.add_group(100'000);
        for (int i = 0; i < 8; ++i) {
            machine.add_task(group, 10'000);
        }
        for (u64 ns = 0; ns < 50 * period_ns; ns += step_ns, machine.at.now_ns += step_ns) {
            machine.set(group, dice.between(0, 1) == 0 ? 100'000 : dice.scaled(2000, 100'000));
            for (Task& task : machine.tasks) {
                machine.step(task);
            }
        }
        ASSERT_LE(machine.total(), 100'000U * 51) << seed;
    }
}

TEST(Stint, AProtectedLimitBindsOnlyInSections)
{
    Machine machine;
    mw_group_budget& group = machine.add_group(0);
    machine.set(group, 1'000'000, 20'000);
    machine.protecting = true;
    for (int i = 0; i < 3; ++i) {
        machine.add_task(group, 10'000);
    }
    machine.run(windows);
    const u64 in_sections = machine.total();
    expect_budgets(in_sections, 20'000, 3);
    for (const Task& task : machine.tasks) {
        EXPECT_GT(task.bytes, 2048 * windows / 8) << "none starves";
    }
    machine.protecting = false;
    machine.run(windows);
    expect_budgets(machine.total() - in_sections, 1'000'000, 3);
}

TEST(Stint, ALightTaskGoesAheadOfThoseThatHaveBooked)
{
    Machine machine;
    mw_group_budget& group = machine.add_group(100'000);
    for (int i = 0; i < 30; ++i) {
        machine.add_task(group, 10'000);
    }
    machine.run(20);
    ASSERT_LT(group.account[MW_READ].normal.balance, -500'000);

    mw_ledger ledger{};
    mw_ledger_start(&ledger, 1000, machine.at.now_ns);
    mw_tab tab{};
    Task& light = machine.add_task(group, 500);
    light.claim = {&tab, MW_RANK_REAL_TIME, 0, &ledger, false};
    machine.step(light);
    EXPECT_FALSE(light.held);
    EXPECT_EQ(light.bytes, 500 * line_bytes);
}

TEST(Stint, ATurnThatLightTasksHaveUsedUpIsBookedAgain)
{
    Machine machine;
    mw_group_budget& group = machine.add_group(128'000);
    machine.add_task(group, 10'000);
    // It stands for light tasks that take the whole budget between them.
    Task& light = machine.add_task(group, 0);
    for (u64 window = 0; window < windows; ++window) {
        machine.charge(light, 2000);
        machine.run(1);
    }
    EXPECT_LE(machine.tasks[0].bytes, 2 * 128'000);
    machine.run(windows);
    EXPECT_GE(machine.tasks[0].bytes, (windows - 3) * 128'000);
}

TEST(Stint, ProtectedDebtEndsWithItsSection)
{
    Machine machine;
    mw_group_budget& group = machine.add_group(0);
    machine.set(group, 0, 20'000);
    machine.protecting = true;
    Task& task = machine.add_task(group, 10'000);
    machine.charge(task, 100'000);
    EXPECT_LT(group.account[MW_READ].protected_budget.balance, -6'000'000);
    ++machine.at.spell;
    machine.charge(task, 0);
    EXPECT_EQ(group.account[MW_READ].protected_budget.balance, 0);
}

} // namespace
} // namespace memweir::test
