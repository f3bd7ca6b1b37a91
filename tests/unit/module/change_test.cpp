// SPDX-License-Identifier: GPL-2.0-only
// No change of settings is a way round a budget.
#include "core_model.h"

#include <gtest/gtest.h>

namespace memweir::test {
namespace {

constexpr u64 mib = 1 << 20;

mw_policy_config random_settings(Dice& dice)
{
    mw_policy_config config = read_limit(0, static_cast<u32>(dice.scaled(100, 100'000)));
    auto& reads = config.dir[MW_READ];
    const u64 least = mw_min_limit(config.period_us, line_bytes);
    reads.limit = dice.scaled(least, 4096 * mib);
    reads.protected_limit = dice.between(0, 1) == 0 ? MW_NO_LIMIT : dice.scaled(least, 4096 * mib);
    config.irq_hold_us = static_cast<u32>(dice.between(0, 3) == 0 ? 0 : dice.scaled(1, 1000));
    config.poll_us =
        static_cast<u32>(dice.between(0, 3) == 0 ? dice.scaled(MW_RANGE(MEMWEIR_POLL_US)) : 0);
    config.sample_events = static_cast<u32>(dice.between(0, 1) == 0 ? dice.scaled(256, 65536) : 0);
    return config;
}

double events_in(u64 limit, u64 span_ns)
{
    return static_cast<double>(limit) * static_cast<double>(span_ns) / 1e9 / line_bytes;
}

// All settings change at random times, under every kind of task. A limit that is lowered counts
// to the end of its window, and no debt is ever more than a second and four budgets.
TEST(Change, TrafficIsWithinTheIntegralOfTheLimitsOrIsCountedAsEscaped)
{
    for (int seed = 0; seed < 3 * seeds; ++seed) {
        Dice dice(seed);
        mw_policy_config config = random_settings(dice);
        Core core(config, 5, 0);
        std::vector<std::pair<u64, u64>> advances; // a limit, and until when it counts
        double allowed = 0;
        for (int change = 0; change < 200; ++change) {
            const u64 limit = config.dir[MW_READ].limit;
            core.kind =
                static_cast<mw_runner_kind>(dice.between(MW_RUNNER_NORMAL, MW_RUNNER_EXEMPT));
            const u64 wanted = dice.scaled(1, 100'000);
            for (u64 steps = dice.scaled(1, 300); steps > 0; --steps) {
                const u64 from_ns = core.now_ns;
                core.step(wanted);
                std::erase_if(advances, [&](const auto& each) { return each.second <= from_ns; });
                u64 counted = limit;
                for (const auto& advance : advances) {
                    counted = std::max(counted, advance.first);
                }
                allowed += events_in(counted, core.now_ns - from_ns);
            }
            core.interrupt();
            advances.emplace_back(limit, core.policy.window.end_ns);

            const mw_bucket& bucket = core.reads().normal;
            const double owed = static_cast<double>(std::max<s64>(-bucket.balance, 0));
            ASSERT_LE(owed, static_cast<double>(bucket.debt_max)) << seed;
            double advanced = 0;
            u64 covered_ns = core.now_ns;
            std::ranges::sort(advances, std::greater());
            for (const auto& [rate, until_ns] : advances) {
                advanced += events_in(rate, std::max(until_ns, covered_ns) - covered_ns);
                covered_ns = std::max(covered_ns, until_ns);
            }
            ASSERT_LE(static_cast<double>(core.total() - core.reads().totals.escaped),
                      allowed + advanced + owed + change + 2)
                << "seed " << seed << ", change " << change;
            config = random_settings(dice);
            core.configure(config);
        }
    }
}

// MiB/s of a hog, while the settings go back and forth.
double flipping(const mw_policy_config& one, const mw_policy_config& other, u64 steps, Core& core)
{
    const u64 start_ns = core.now_ns;
    for (int flip = 0; flip < 2000; ++flip) {
        core.configure(flip % 2 == 0 ? other : one);
        for (u64 step = 0; step < steps; ++step) {
            core.step(5000);
        }
    }
    return static_cast<double>(core.total() * line_bytes) / mib * 1e9 /
           static_cast<double>(core.now_ns - start_ns);
}

TEST(Change, ANewPeriodGrantsNoNewBudget)
{
    for (const u64 steps : {7, 10, 33, 150}) {
        const mw_policy_config config = read_limit(100 * mib, 1000);
        Core core(config, 3, 0);
        EXPECT_NEAR(flipping(config, read_limit(100 * mib, 2000), steps, core), 100, 1.5) << steps;
        EXPECT_EQ(core.reads().totals.escaped, 0U);
    }
}

TEST(Change, ANewLimitCancelsNoDebt)
{
    const mw_policy_config config = read_limit(100 * mib, 1000);
    Core core(config, 3, 0);
    core.skid = 4000;
    EXPECT_NEAR(flipping(config, read_limit(99 * mib, 1000), 130, core), 99.5, 0.6);
}

TEST(Change, ALowerLimitDoesNotPunishWhatWasRightlySpent)
{
    Core core(read_limit(8192 * mib, 1000), 3, 0);
    core.step(1'000'000);
    core.configure(read_limit(mib, 1000));
    core.run(2, [] { return 1000; });
    EXPECT_EQ(core.per_window[1], 16U);
    EXPECT_EQ(core.reads().totals.escaped, 0U);
}

TEST(Change, DebtEndsWithItsLimit)
{
    const mw_policy_config config = read_limit(100 * mib, 1000);
    Core core(config, 3, 0);
    core.skid = 100'000;
    core.step(1'000'000);
    ASSERT_LT(core.reads().normal.balance, -50'000);
    core.configure(read_limit(MW_NO_LIMIT, 1000));
    core.run(1, [] { return 0; });
    core.configure(config);
    EXPECT_EQ(core.reads().normal.balance, 1638);
}

TEST(Change, SamplingDoesNotSwitchTheWaitsOff)
{
    mw_policy_config config = read_limit(200 * mib, 1000);
    config.sample_events = 256;
    config.irq_hold_us = 1000;
    Core core(config, 3, 0);
    core.kind = MW_RUNNER_SLEEPLESS;
    core.run(200, [] { return 1500; });
    EXPECT_NEAR(static_cast<double>(core.total()), events_in(200 * mib, 200'000'000), 1000);
}

// Any interval, and not only whole windows: it can hold the end of one and the start of the next.
TEST(Change, AnIntervalHoldsAtMostTheBudgetsOfTheWindowsThatItTouches)
{
    for (int seed = 0; seed < seeds; ++seed) {
        Dice dice(seed);
        const u64 budget = dice.scaled(100, 100'000);
        Core core(read_limit(mw_budget_to_limit(budget, 1000, line_bytes), 1000), 3, 0);
        MoodyLoad load(dice, budget);
        std::vector<u64> made{0};
        for (u64 step = 0; step < 50 * Core::steps_per_window; ++step) {
            core.step(load());
            made.push_back(core.total());
        }
        for (int trial = 0; trial < 2000; ++trial) {
            const u64 steps = dice.scaled(2, 10 * Core::steps_per_window);
            const u64 from = dice.between(0, made.size() - 1 - steps);
            const u64 windows = (steps + Core::steps_per_window - 1) / Core::steps_per_window + 1;
            ASSERT_LE(made[from + steps] - made[from], windows * (budget + 1)) << seed;
        }
    }
    Core core(read_limit(mw_budget_to_limit(1000, 1000, line_bytes), 1000), 3, 0);
    core.run(1, [step = 0]() mutable { return ++step == 1 ? 600 : 0; });
    core.per_window.clear();
    core.run(2, [step = 0]() mutable { return ++step == 100 || step == 101 ? 5000 : 0; });
    EXPECT_EQ(core.total(), 2000U) << "the bound is reached";
}

} // namespace
} // namespace memweir::test
