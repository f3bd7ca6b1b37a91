// SPDX-License-Identifier: GPL-2.0-only
#include "control/advice.h"
#include "control/status_report.h"
#include "control/transaction.h"
#include "model_module.h"
#include "refusal.h"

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

TEST(Transaction, SaysWhyASettingCannotWork)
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
    EXPECT_TRUE(module.untouched());
}

TEST(Transaction, EachErrnoHasItsCauseAndCure)
{
    const std::pair<int, const char*> cases[] = {
        {EACCES, "sudo"},       {ENODEV, "no PMU"},    {ENODATA, "lacks"},
        {EDOM, "waits"},        {EBUSY, "taken"},      {ERANGE, "range"},
        {EOPNOTSUPP, "kernel"}, {EIO, "Input/output"}, {EXDEV, "cgroup namespace"},
        {ENOSPC, "256 groups"}, {ENXIO, "no event"}};
    for (const auto& [code, words] : cases) {
        ModelModule module;
        module.refusal = {code, 2};
        const auto changes = typed({1, 2}, {{"read", "100M"}});
        EXPECT_TRUE(mentions(refusal([&] { apply_settings(module, changes); }), words));
        EXPECT_TRUE(module.untouched());
    }
}

TEST(Transaction, NamesTheSettingOfTheLineThatWasRefused)
{
    ModelModule module;
    Settings changes = typed({1, 2}, {{"read", "100M"}});
    changes.put(knob("protect"), Group("/a"), "1");
    changes.put(knob("monitor"), Group("/b"), "1");
    const std::pair<unsigned, const char*> cases[] = {{0, "all of"},
                                                      {2, "CPU 2: read = 100MiB/s: all of"},
                                                      {4, "group /a: protect"},
                                                      {5, "group /b: monitor"},
                                                      {7, "all of"}};
    for (const auto& [line, words] : cases) {
        module.refusal = {EBUSY, line};
        const std::string outcome = refusal([&] { apply_settings(module, changes); });
        EXPECT_TRUE(outcome.starts_with(words)) << outcome;
    }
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
