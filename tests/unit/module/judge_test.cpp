// SPDX-License-Identifier: GPL-2.0-only
// Who is held, and who is not, on a core whose budget is spent.
#include "core_model.h"

#include <array>
#include <gtest/gtest.h>

namespace memweir::test {
namespace {

constexpr u32 budget = 1600;
constexpr mw_runner hog{1, 0, MW_RUNNER_NORMAL, false};

class Judge : public ::testing::Test {
protected:
    Judge()
    {
        const auto config = read_limit(mw_budget_to_limit(budget, 1000, line_bytes), 1000);
        mw_policy_configure(&policy, &config, now_ns, counts.data());
        look(hog, 0);
        while (!look(hog, grant()).mark) {
        }
        look({0, 0, MW_RUNNER_IDLE, false}, 0);
    }

    [[nodiscard]] u32 grant() const { return policy.account[MW_READ].grant; }

    mw_decision look(const mw_runner& runner, u32 events)
    {
        mw_decision decision{};
        counts[MW_READ] += events;
        now_ns += 1000;
        mw_policy_charge(&policy, now_ns, counts.data());
        mw_policy_decide(&policy, now_ns, &runner, &decision);
        return decision;
    }

    mw_policy policy{};
    std::array<u32, MW_NR_DIRS> counts{};
    u64 now_ns = 5'000'000;
};

TEST_F(Judge, ALoneHogIsHeldAtItsBudget)
{
    EXPECT_EQ(counts[MW_READ], budget);
}

TEST_F(Judge, ABystanderHasAnEighthAndIsHeldOnlyAtItsSecondOverflow)
{
    const mw_runner other{2, 0, MW_RUNNER_NORMAL, false};
    EXPECT_EQ(grant(), budget / 8);
    const mw_decision first = look(other, grant());
    EXPECT_FALSE(first.mark);
    EXPECT_EQ(first.wait_until_ns, 0U);
    EXPECT_EQ(grant(), u32{MW_CREDIT_MIN});
    EXPECT_TRUE(look(other, grant()).mark);
}

TEST_F(Judge, AnUrgentTaskIsPacedUntilItOverspendsASecondWindow)
{
    mw_runner urgent{2, 0, MW_RUNNER_URGENT, false};
    look(urgent, grant());
    mw_decision decision = look(urgent, grant());
    EXPECT_FALSE(decision.mark);
    EXPECT_GT(decision.wait_until_ns, now_ns);

    now_ns += 1'000'000;
    ++urgent.naps;
    look(urgent, 0);
    EXPECT_FALSE(look(urgent, grant()).mark) << "it has blocked meanwhile";
    now_ns += 1'000'000;
    look(urgent, 0);
    EXPECT_TRUE(look(urgent, grant()).mark);
}

TEST_F(Judge, NoWaitDelaysTheSchedulerOrAWaiter)
{
    for (const mw_runner& runner :
         {mw_runner{1, 0, MW_RUNNER_SLEEPLESS, true}, mw_runner{1, 0, MW_RUNNER_EXEMPT, false}}) {
        const s64 balance = policy.account[MW_READ].normal.balance;
        const mw_decision decision = look(runner, 30'000);
        EXPECT_FALSE(decision.mark);
        EXPECT_EQ(decision.wait_until_ns, 0U);
        EXPECT_LE(decision.timer_ns, now_ns + 25'000);
        EXPECT_EQ(policy.account[MW_READ].normal.balance, balance - 30'000) << "it is debt";
    }
    EXPECT_TRUE(look(hog, 0).mark);
}

} // namespace
} // namespace memweir::test
