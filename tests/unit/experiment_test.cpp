// SPDX-License-Identifier: GPL-2.0-only
#include "control/frame.h"
#include "measure/calibration.h"
#include "model_module.h"
#include "refusal.h"
#include "tuning/search.h"
#include "tuning/verification.h"

#include <random>

namespace memweir {
namespace {

using Outcome = SearchResult::Outcome;

// A machine on which readers do the most harm unlimited, and writers under any limit.
struct Machine {
    double noise = 0;
    double unavoidable = 0;
    std::mt19937 random{1};

    [[nodiscard]] double true_slowdown(Pattern pattern, Rate limit) const
    {
        return unavoidable + (pattern == Pattern::read ? to_mib(std::min(limit, 2000 * MiB)) / 1000
                                                       : to_mib(std::min(limit, 500 * MiB)) / 500);
    }

    Trial run(std::optional<Pattern> pattern, Rate limit)
    {
        Trial trial{pattern, {}, std::min(limit, 2000 * MiB)};
        for (int i = 0; i < 5; i++) {
            const double jitter = 1 + noise * std::normal_distribution()(random);
            trial.seconds.push_back((1 + (pattern ? true_slowdown(*pattern, limit) : 0)) * jitter);
        }
        return trial;
    }

    SearchResult tune(double target)
    {
        return search_limit({target,
                             MiB,
                             1,
                             run(std::nullopt, unlimited),
                             {run(Pattern::read, unlimited), run(Pattern::write, unlimited)},
                             [this](CoRunner hog, Rate limit) { return run(hog.pattern, limit); }});
    }
};

TEST(Search, FindsTheLargestLimitForTheWorstPatternUnderIt)
{
    const SearchResult result = Machine().tune(0.1);
    EXPECT_EQ(result.outcome, Outcome::found);
    EXPECT_EQ(result.worst.co_runner, Pattern::write);
    EXPECT_LE(result.limit, 45 * MiB);
    EXPECT_GE(result.limit, 45 * MiB * 100 / 105);
}

TEST(Search, NoiseLowersTheLimitInsteadOfBreakingTheTarget)
{
    Machine machine{0.01};
    for (int round = 0; round < 200; round++) {
        const SearchResult result = machine.tune(0.1);
        ASSERT_EQ(result.outcome, Outcome::found);
        ASSERT_LE(machine.true_slowdown(Pattern::write, result.limit), 0.1);
        ASSERT_GE(result.limit, 10 * MiB);
    }
}

TEST(Search, SaysWhenThereIsNothingToFind)
{
    EXPECT_EQ(Machine().tune(3).outcome, Outcome::not_needed);
    EXPECT_EQ((Machine{0, 0.2}.tune(0.1).outcome), Outcome::impossible);
    EXPECT_EQ(Machine{0.2}.tune(0.01).outcome, Outcome::too_noisy);
}

TEST(Trials, SlowdownAndMarginByHand)
{
    const Slowdown found = slowdown({Pattern::read, {1.9, 2.0, 2.1}, 0}, {{}, {1, 1, 1}, 0});
    EXPECT_DOUBLE_EQ(found.mean, 1);
    EXPECT_NEAR(found.margin, 2.920 * 1.41421 * 0.1 / 1.73205, 1e-5);
}

TEST(Calibration, APrefetchedSweepIsMissedTrafficAndNotALongerLine)
{
    const EventCalibration found =
        judge_counts({Pattern::read, 64000, 100}, {{Pattern::read, 64000, 100},
                                                   {Pattern::random, 64000, 1040},
                                                   {Pattern::cached, 64000, 900}});
    EXPECT_EQ(found.bytes_per_event, 64U);
    EXPECT_EQ(found.missed, std::vector{Pattern::read});
    EXPECT_TRUE(found.counts_hits);
}

TEST(Calibration, ALineShorterThanAssumedAndADeadEvent)
{
    EXPECT_EQ(judge_counts({Pattern::read, 64000, 2000}, {{Pattern::random, 64000, 1000}})
                  .bytes_per_event,
              32U);
    EXPECT_TRUE(judge_counts({Pattern::write, MiB, 3}, {{Pattern::random_write, MiB, 0}}).dead);
}

TEST(Verification, ThePageKeepsTheCommandAsTextAndLoadsNothing)
{
    Verification verification;
    verification.plan = {{"<script>alert(1)</script>"}, {0}, {1}, {Pattern::read}, {}, 2, false};
    verification.target = 0.1;
    verification.settings = read_settings(ModelModule());
    verification.alone = {{}, {1, 1}, 0};
    verification.contended = {{Pattern::read, {3, 3}, GiB}};
    verification.regulated = {{Pattern::read, {1.05, 1.05}, MiB}};
    EXPECT_TRUE(verification.met());
    verification.regulated.push_back({Pattern::write, {1.2, 1.2}, MiB});
    EXPECT_FALSE(verification.met());

    const std::string page = verification_page(verification);
    EXPECT_TRUE(
        mentions(page, "Target missed: the worst slowdown is 20% with the limits and 200%"));
    EXPECT_TRUE(mentions(page, "&#60;script&#62;"));
    for (const char* outside : {"<script", "src=", "href=", "url(", "nan"}) {
        EXPECT_FALSE(mentions(page, outside)) << outside;
    }
}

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
