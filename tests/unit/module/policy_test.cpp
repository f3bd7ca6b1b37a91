// SPDX-License-Identifier: GPL-2.0-only
// Properties of module/policy.c, each over many seeds, judged by what the simulated load made.
#include "core_model.h"

#include <gtest/gtest.h>

namespace memweir::test {
namespace {

constexpr u64 windows = 200;

// Any accepted period and limit, at any time in ten years, with the counter about to wrap.
struct Case {
    Dice dice;
    u32 period_us;
    u64 limit;
    u64 budget;
    Core core;

    explicit Case(int seed)
        : dice(seed), period_us(static_cast<u32>(dice.scaled(MW_RANGE(MEMWEIR_PERIOD_US)))),
          limit(dice.scaled(mw_min_limit(period_us, line_bytes), u64{1} << 36)),
          budget(mw_limit_to_budget(limit, period_us, line_bytes)),
          core(read_limit(limit, period_us), dice.between(0, 300'000'000'000'000 / period_us),
               static_cast<u32>(0 - dice.between(1, budget)))
    {
    }

    [[nodiscard]] double allowed(u64 count) const
    {
        return static_cast<double>(limit) * period_us / 1e6 / line_bytes *
               static_cast<double>(count);
    }
};

void for_each_case(const std::function<void(Case&)>& property)
{
    for (int seed = 0; seed < seeds && !::testing::Test::HasFailure(); ++seed) {
        SCOPED_TRACE(seed);
        Case each(seed);
        property(each);
    }
}

TEST(Policy, NoWindowPassesItsBudget)
{
    for_each_case([](Case& c) {
        c.core.run(windows, MoodyLoad(c.dice, c.budget));
        EXPECT_LE(c.core.worst(), c.budget + 1);
        EXPECT_GE(c.core.worst(), c.budget);
    });
}

TEST(Policy, AHogGetsItsLimitWithTheFraction)
{
    for_each_case([](Case& c) {
        c.core.run(windows, [&] { return c.budget; });
        EXPECT_NEAR(static_cast<double>(c.core.total()), c.allowed(windows), 2);
    });
}

TEST(Policy, LateOverflowsAreRepaid)
{
    for_each_case([](Case& c) {
        c.core.skid = c.dice.scaled(1, c.budget);
        c.core.run(windows, [&] { return c.budget; });
        EXPECT_LE(c.core.worst(), c.budget + 1 + c.core.skid);
        EXPECT_NEAR(static_cast<double>(c.core.total()), c.allowed(windows),
                    static_cast<double>(c.core.skid + 2));
        EXPECT_EQ(c.core.reads().totals.escaped, 0U);
    });
}

TEST(Policy, EarlyAndRepeatedOverflowsChangeNoBound)
{
    for_each_case([](Case& c) {
        MoodyLoad load(c.dice, c.budget);
        const auto stray = [&] {
            for (u64 n = c.dice.between(0, 20); n < 3; ++n) {
                c.core.interrupt();
            }
        };
        c.core.run(windows, [&] { return stray(), load(); });
        EXPECT_LE(c.core.worst(), c.budget + 1);

        c.core.run(1, [&] { return c.budget; });
        c.core.per_window.clear();
        c.core.run(windows, [&] { return stray(), c.budget; });
        EXPECT_NEAR(static_cast<double>(c.core.total()), c.allowed(windows), 2);
    });
}

TEST(Policy, ALoadWellUnderItsBudgetIsNeverHeld)
{
    for_each_case([](Case& c) {
        for (u64 window = 0; window < windows; ++window) {
            u64 left = c.dice.between(0, 3) == 0 ? 0 : c.dice.scaled(1, c.budget * 7 / 10);
            c.core.run(1, [&] {
                const u64 events = c.dice.between(0, 9) == 0 ? c.dice.between(0, left) : 0;
                left -= events;
                return events;
            });
        }
        EXPECT_GT(c.core.total(), c.budget);
        EXPECT_EQ(c.core.holds, 0U);
    });
}

TEST(Policy, EveryEventIsCountedAcrossTheWrap)
{
    for_each_case([](Case& c) {
        c.core.run(windows, MoodyLoad(c.dice, c.budget));
        c.core.interrupt();
        EXPECT_EQ(c.core.reads().totals.events, c.core.total());
    });
}

TEST(Policy, TheShortCutChangesNothing)
{
    u64 short_cuts = 0;
    for (int seed = 0; seed < seeds; ++seed) {
        Case quick(seed);
        Case slow(seed);
        slow.core.takes_short_cut = false;
        for (Case* c : {&quick, &slow}) {
            c->core.run(windows, MoodyLoad(c->dice, c->budget / 100 + 1));
        }
        short_cuts += quick.core.short_cuts;
        EXPECT_EQ(quick.core.per_window, slow.core.per_window) << seed;
        EXPECT_EQ(quick.core.interrupts, slow.core.interrupts) << seed;
        EXPECT_EQ(quick.core.reads().totals.events, slow.core.reads().totals.events) << seed;
    }
    EXPECT_GT(short_cuts, 1000U);
}

TEST(Policy, WindowsAreMultiplesOfThePeriod)
{
    for_each_case([](Case& c) {
        c.core.now_ns += c.dice.scaled(1, u64{1} << 55);
        c.core.interrupt();
        const u64 period_ns = u64{c.period_us} * 1000;
        EXPECT_EQ(c.core.policy.window.end_ns, (c.core.now_ns / period_ns + 1) * period_ns);
        EXPECT_LE(c.core.reads().normal.balance, static_cast<s64>(c.budget + 1));
    });
}

TEST(Policy, CostsOneInterruptAWindowAtHalfLoadAndNoneWhenIdle)
{
    Core core(read_limit(mw_budget_to_limit(2000, 1000, line_bytes), 1000), 7, 0);
    core.run(windows, [] { return 10; });
    EXPECT_LE(core.interrupts, windows + 2);
    core.interrupts = 0;
    core.run(900, [] { return 0; });
    EXPECT_EQ(core.interrupts, 1U);
}

TEST(Policy, DebtIsCappedAndTheRestIsCountedAsEscaped)
{
    mw_policy_config config = read_limit(mw_budget_to_limit(1000, 1000, line_bytes), 1000);
    config.irq_hold_us = 0;
    Core core(config, 0, 0);
    core.kind = MW_RUNNER_URGENT;
    core.run(1, [] { return 1000; });
    EXPECT_EQ(core.reads().totals.escaped, 100'000U - 1000 * (1 + MW_DEBT_WINDOWS));

    core.asleep = true;
    core.kind = MW_RUNNER_NORMAL;
    core.run(MW_DEBT_WINDOWS + 1, [] { return 1000; });
    EXPECT_EQ(core.per_window, (std::vector<u64>{100'000, 0, 0, 0, 0, 1000}));
}

TEST(Policy, WaitsInTheInterruptHoldALoadThatCannotSleep)
{
    for (int seed = 0; seed < seeds; ++seed) {
        Dice dice(seed);
        const u64 budget = dice.scaled(400, 1'000'000);
        Core core(read_limit(mw_budget_to_limit(budget, 1000, line_bytes), 1000), 3, 0);
        core.kind = MW_RUNNER_SLEEPLESS;
        core.run(windows, [&] {
            EXPECT_LE(core.decision.wait_until_ns, core.now_ns + 50'000);
            return budget;
        });
        EXPECT_LE(core.worst(), budget * 9 / 8 + 8UL * 21) << seed;
        EXPECT_LE(core.total(), budget * (windows + 1)) << seed;
        EXPECT_GE(core.total(), budget * windows) << seed;
    }
}

TEST(Policy, PollingHoldsTheMean)
{
    for (int seed = 0; seed < seeds; ++seed) {
        Dice dice(seed);
        const u64 budget = dice.scaled(1000, 100'000);
        const u64 speed = dice.scaled(budget / 50, budget);
        mw_policy_config config = read_limit(mw_budget_to_limit(budget, 1000, line_bytes), 1000);
        config.poll_us = 100;
        Core core(config, 3, 0);
        core.run(500, [&] { return speed; });
        EXPECT_NEAR(static_cast<double>(core.total()), static_cast<double>(budget * 500),
                    static_cast<double>(speed * 10))
            << seed;
    }
}

TEST(Policy, PollingRepaysABurstOfManyBudgets)
{
    mw_policy_config config = read_limit(mw_budget_to_limit(1000, 1000, line_bytes), 1000);
    config.poll_us = 100;
    Core core(config, 3, 0);
    core.step(100'000);
    core.run(90, [] { return 10; });
    EXPECT_LE(core.total(), 100'100U);
    EXPECT_EQ(core.reads().totals.escaped, 0U);
}

TEST(Policy, TheProtectedLimitBindsHoweverOftenProtectionBegins)
{
    for (int seed = 0; seed < seeds; ++seed) {
        Dice dice(seed);
        mw_policy_config config = read_limit(mw_budget_to_limit(50'000, 1000, line_bytes), 1000);
        config.dir[MW_READ].protected_limit = mw_budget_to_limit(1000, 1000, line_bytes);
        Core core(config, 3, 0);
        bool protecting = false;
        core.between_charge_and_decide = [&](mw_policy& policy, u64) {
            policy.protecting = protecting;
        };
        u64 in_sections = 0;
        for (u64 step = 0; step < Core::steps_per_window; ++step) {
            protecting = dice.between(0, 1) == 0;
            core.interrupt();
            const u64 before = core.total();
            core.step(400);
            in_sections += protecting ? core.total() - before : 0;
        }
        EXPECT_EQ(in_sections, 1000U) << seed;
    }
}

TEST(Policy, ExtremesNeitherOverflowNorStall)
{
    for (const u32 period_us : {MW_RANGE(MEMWEIR_PERIOD_US), 4096}) {
        for (const u32 bytes : {1U, 64U, 65536U}) {
            for (const u64 limit : {mw_min_limit(period_us, bytes), u64{MW_LIMIT_MAX}}) {
                mw_policy_config config = read_limit(limit, period_us);
                config.dir[MW_READ].bytes_per_event = bytes;
                const u64 budget = mw_limit_to_budget(limit, period_us, bytes);
                ASSERT_GE(budget, u64{MW_BUDGET_MIN});
                EXPECT_EQ(mw_limit_to_budget(mw_budget_to_limit(budget, period_us, bytes),
                                             period_us, bytes),
                          budget);

                Core core(config, (u64{1} << 62) / 1000 / period_us, ~0U);
                core.run(3, [&] { return budget; });
                EXPECT_LE(core.worst(), budget + 1);
                EXPECT_GE(core.total(), 3 * budget);
            }
        }
    }
    EXPECT_GT(mw_budget_to_limit(MW_LIMIT_MAX, 100, 65536), MW_LIMIT_MAX);
}

} // namespace
} // namespace memweir::test
