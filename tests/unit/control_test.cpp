// SPDX-License-Identifier: GPL-2.0-only
#include "control/advice.h"
#include "control/status_report.h"
#include "control/transaction.h"
#include "model_module.h"
#include "refusal.h"

#include <random>

namespace memweir {
namespace {

Settings typed(const CpuList& cpus,
               std::initializer_list<std::pair<const char*, const char*>> values)
{
    Settings settings;
    for (const auto& [key, text] : values) {
        settings.put(knob(key), cpus, parse_knob(knob(key), text));
    }
    return settings;
}

// Limits close to their minimum, where the order of writes matters most.
Settings random_valid_settings(std::mt19937& random)
{
    Settings settings;
    const std::uint64_t period_us = 100 + random() % 900;
    settings.put(knob("period"), {}, std::to_string(period_us));
    for (const unsigned cpu : {1, 2}) {
        for (const Direction& direction : directions()) {
            const std::uint64_t bytes = 32U << random() % 3;
            const bool counted = random() % 4 != 0;
            settings.put(direction.bytes_per_event, {cpu}, std::to_string(bytes));
            settings.put(direction.event, {cpu}, counted ? "r9918" : "none");
            for (const Knob* limit : {&direction.limit, &direction.protected_limit}) {
                const Rate low = lowest_limit(period_us, bytes) + 128 + random() % MiB;
                settings.put_limit(*limit, {cpu}, counted && random() % 3 != 0 ? low : unlimited);
            }
        }
    }
    return settings;
}

TEST(Transaction, GoesFromAnyValidStateToAnyOtherOrChangesNothing)
{
    std::mt19937 random(1);
    ModelModule module;
    int failures = 0;
    for (int round = 0; round < 200; round++) {
        const Settings wanted = random_valid_settings(random);
        const auto before = module.files;
        module.failing_write = module.writes + static_cast<int>(random() % 24);
        const std::string outcome = refusal([&] { apply_settings(module, wanted); });
        if (module.writes > module.failing_write) {
            failures++;
            ASSERT_TRUE(mentions(outcome, "counters are taken; nothing was changed"));
            ASSERT_EQ(module.files, before);
            continue;
        }
        ASSERT_EQ(outcome, "accepted");
        for (const auto& [key, setting] : wanted.all()) {
            ASSERT_EQ(module.read(setting.file()), setting.value);
        }
    }
    EXPECT_GT(failures, 40);
    EXPECT_LT(failures, 160);
}

TEST(Transaction, RefusesWhatCannotWorkBeforeAnyWrite)
{
    ModelModule module;
    const auto outcome = [&](const Settings& changes) {
        return refusal([&] { apply_settings(module, changes); });
    };
    EXPECT_TRUE(mentions(outcome(typed({1}, {{"read", "0M"}})), "at least 1MiB/s"));
    EXPECT_TRUE(mentions(outcome(typed({1}, {{"read", "2M"}, {"period", "100us"}})),
                         "10000KiB/s, or a longer period"));
    EXPECT_TRUE(
        mentions(outcome(typed({3, 4}, {{"read", "9M"}})), "no CPU 4 | choose from CPUs 0-3"));
    EXPECT_TRUE(mentions(outcome(typed({1}, {{"write", "9M"}, {"write_event", "none"}})),
                         "no write event"));
    EXPECT_EQ(module.writes, 0);
}

TEST(Transaction, EachErrnoHasItsCauseAndCure)
{
    const std::pair<int, const char*> cases[] = {
        {EACCES, "sudo"},       {ENODEV, "no PMU"},
        {ENODATA, "lacks"},     {EDOM, "waits"},
        {EBUSY, "taken"},       {ERANGE, "range"},
        {EOPNOTSUPP, "kernel"}, {EIO, "Input/output"},
        {EROFS, "read-only"},   {EXDEV, "cgroup namespace"},
        {ENOSPC, "256 groups"}, {ENXIO, "no event"}};
    for (const auto& [code, words] : cases) {
        ModelModule module;
        module.failing_write = 1;
        module.failure = code;
        const auto changes = typed({1, 2}, {{"read", "100M"}});
        EXPECT_TRUE(mentions(refusal([&] { apply_settings(module, changes); }), words));
        EXPECT_TRUE(module.untouched());
    }
}

TEST(Transaction, WritesAnUnchangedLimitOnlyToAFaultedCpu)
{
    ModelModule module;
    const auto changes = typed({1, 2}, {{"read", "100M"}});
    apply_settings(module, changes);
    module.files["cpu2/state"] = "fault";
    apply_settings(module, changes);
    EXPECT_EQ(module.writes, 3);
}

TEST(Knobs, KeepToTheirRanges)
{
    const std::pair<const char*, const char*> cases[] = {
        {"period", "0"},   {"period", "99us"},  {"period", "1001ms"},         {"period", "100.5us"},
        {"read", "1025G"}, {"sharing", "some"}, {"throttle_priority", "100"}, {"reclaim", "2"}};
    for (const auto& [key, text] : cases) {
        EXPECT_THROW(parse_knob(knob(key), text), UsageError) << text;
    }
    EXPECT_EQ(parse_knob(knob("irq_hold"), "0"), "0");
    EXPECT_EQ(parse_knob(knob("sharing"), "Spare"), "spare");
}

TEST(Advice, WarnsOfOverbookingAndUnequalSiblings)
{
    ModelModule module;
    apply_settings(module, typed({1, 2, 3}, {{"read", "400M"}}));
    const auto alone = [](unsigned cpu) { return CpuList{cpu}; };
    const auto paired = [](unsigned cpu) { return CpuList{cpu & ~1U, cpu | 1U}; };
    const Settings settings = read_settings(module);
    EXPECT_TRUE(advise(settings, 1200 * MiB, alone).empty());
    const auto warnings = advise(settings, GiB, paired);
    ASSERT_EQ(warnings.size(), 2U);
    EXPECT_TRUE(mentions(warnings[0], "read limits add up to 1200 MiB/s"));
    EXPECT_TRUE(mentions(warnings[1], "CPUs 0-1 are SMT siblings"));
}

TEST(Status, MetricsAreTypedAndInBaseUnits)
{
    ModelModule module;
    module.files["cpu1/throttled_usec"] = "1000250";
    module.files["cpu1/write/limit"] = "5000000";
    const std::string text = render(read_status(module, {1}), Form::metrics);
    EXPECT_TRUE(mentions(text, "# TYPE memweir_held_seconds_total counter\n"
                               "memweir_held_seconds_total{cpu=\"1\"} 1.000250\n"));
    EXPECT_TRUE(
        mentions(text, "\nmemweir_limit_bytes_per_second{cpu=\"1\",direction=\"read\"} +Inf\n"
                       "memweir_limit_bytes_per_second{cpu=\"1\",direction=\"write\"} 5000000\n"));
}

} // namespace
} // namespace memweir
