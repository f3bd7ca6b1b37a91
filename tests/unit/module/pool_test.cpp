// SPDX-License-Identifier: GPL-2.0-only
// Properties of reclaim: module/pool.c among several simulated cores.
#include "core_model.h"

#include <deque>
#include <gtest/gtest.h>

namespace memweir::test {
namespace {

constexpr u64 windows = 200;

struct Machine {
    mw_pool pool{};
    std::deque<mw_lender> lenders;
    std::deque<Core> cores;
    std::vector<u64> budgets;
    u64 sum = 0;

    Machine(Dice& dice, u64 count)
    {
        mw_window_start(&pool.window, 1'000'000, 0);
        for (u64 i = 0; i < count; ++i) {
            budgets.push_back(dice.scaled(100, 100'000));
            sum += budgets.back();
            mw_lender& lender = lenders.emplace_back();
            Core& core = cores.emplace_back(
                read_limit(mw_budget_to_limit(budgets.back(), 1000, line_bytes), 1000), 0, 0);
            core.between_charge_and_decide = [this, &lender](mw_policy& policy, u64 now_ns) {
                mw_pool_trade(&pool, &lender, &policy, MW_READ, now_ns);
            };
            core.interrupt();
        }
    }

    void run(u64 count, const std::function<u64(size_t)>& wanted)
    {
        for (u64 step = 0; step < count * Core::steps_per_window; ++step) {
            for (size_t i = 0; i < cores.size(); ++i) {
                cores[i].step(wanted(i));
            }
        }
    }

    void run_moody(Dice& dice, size_t hogs)
    {
        std::vector<MoodyLoad> loads;
        loads.reserve(budgets.size());
        for (const u64 budget : budgets) {
            loads.emplace_back(dice, budget / 16);
        }
        run(windows, [&](size_t i) { return i < hogs ? sum : loads[i](); });
    }

    [[nodiscard]] u64 in_window(size_t window) const
    {
        u64 events = 0;
        for (const Core& core : cores) {
            events += core.per_window[window];
        }
        return events;
    }
};

TEST(Pool, NothingIsGrantedTwice)
{
    for (int seed = 0; seed < seeds; ++seed) {
        Dice dice(seed);
        Machine machine(dice, dice.between(2, 6));
        machine.run_moody(dice, 1);
        EXPECT_GT(machine.cores[0].reads().totals.reclaimed, 0U) << seed;

        // The worst excess of any run of windows: one window's offers, and the quarter of a
        // budget that a quiet core may have used without being charged yet.
        s64 excess = 0;
        for (size_t window = 0; window < windows; ++window) {
            excess = std::max<s64>(excess, 0) + static_cast<s64>(machine.in_window(window)) -
                     static_cast<s64>(machine.sum);
            ASSERT_LE(excess, static_cast<s64>(machine.sum * 5 / 4)) << seed;
        }
    }
}

TEST(Pool, NoCoreIsHeldBeforeItsOwnBudgetIsCharged)
{
    for (int seed = 0; seed < seeds; ++seed) {
        Dice dice(seed);
        Machine machine(dice, dice.between(2, 6));
        machine.run_moody(dice, 1);
        // All turn greedy at once, whatever they had lent.
        machine.run(2, [&](size_t) { return machine.sum; });
        for (size_t i = 0; i < machine.cores.size(); ++i) {
            const u64 budget = machine.budgets[i];
            EXPECT_GE(machine.cores[i].per_window[windows], budget - budget / 4) << seed;
            EXPECT_GE(machine.cores[i].per_window[windows + 1], budget) << seed;
        }
    }
}

TEST(Pool, OneHogGetsWhatIdleCoresLeaveAndHogsGetTheSum)
{
    for (int seed = 0; seed < seeds; ++seed) {
        Dice dice(seed);
        Machine machine(dice, dice.between(2, 6));
        machine.run(10, [&](size_t i) { return i == 0 ? machine.sum : 0; });
        EXPECT_EQ(machine.in_window(9), machine.sum) << seed;
        machine.run(10, [&](size_t) { return machine.sum; });
        EXPECT_EQ(machine.in_window(19), machine.sum) << seed;
    }
}

TEST(Pool, ALenderThatLeavesTakesItsOffer)
{
    Dice dice(1);
    Machine machine(dice, 2);
    const auto first_is_greedy = [&](size_t i) { return i == 0 ? machine.sum : 0; };
    machine.run(3, first_is_greedy);
    machine.cores[1].between_charge_and_decide = nullptr;
    mw_pool_leave(&machine.pool, &machine.lenders[1], machine.cores[1].now_ns);
    machine.run(3, first_is_greedy);
    EXPECT_EQ(machine.in_window(3), machine.budgets[0]);
    EXPECT_EQ(machine.pool.offered, 0);
}

} // namespace
} // namespace memweir::test
