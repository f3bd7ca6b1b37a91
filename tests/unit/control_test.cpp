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

// With a limit on /batch, which exists.
void limit_batch(ModelModule& module)
{
    Settings settings;
    settings.put_limit(knob("read"), Group("/batch"), 100 * MiB);
    apply_settings(module, settings);
    module.files["groups/0/state"] = "limited";
}

std::string shown(const Module& module, Form form)
{
    return render(read_status(module, module.cpus()), form);
}

TEST(Status, ShowsProtectMaxAndWhatOutlivesIt)
{
    ModelModule module;
    module.files["protect_max_us"] = "10000";
    module.files.merge(ModelModule::Files{{"sections", "99999996:2500000 99999997:40"},
                                          {"overdue", "99999996:2500020"},
                                          {"nr_sections", "9"},
                                          {"nr_overdue", "3"}});
    const std::string text = shown(module, Form::text);
    EXPECT_TRUE(mentions(text, "protect_max 10ms\n"));
    EXPECT_TRUE(mentions(text, "; 3 outlived protect_max\n"));
    EXPECT_TRUE(text.ends_with("\n\nPID 99999996 has held a section for 2.5 s; it is past "
                               "protect_max, so it binds nobody\n"
                               "PID 99999997 has held a section for 40 us\n"))
        << text;
    for (const std::string metric :
         {"protect_max_seconds 0.010000", "overdue_sections 1", "overdue_sections_total 3",
          "oldest_section_seconds 2.500020"}) {
        EXPECT_TRUE(mentions(shown(module, Form::metrics), "\nmemweir_" + metric + '\n'));
    }
    EXPECT_TRUE(mentions(shown(module, Form::json), R"("age_usec": 2500020)"));

    module.files["protect_max_us"] = "max";
    EXPECT_TRUE(mentions(shown(module, Form::json), R"("protect_max_us": null)"));
    EXPECT_TRUE(mentions(shown(module, Form::metrics), "\nmemweir_protect_max_seconds +Inf\n"));
}

TEST(Status, NotesUnchargedTrafficOnlyBesideALimitedGroup)
{
    ModelModule module;
    limit_batch(module);
    EXPECT_FALSE(mentions(shown(module, Form::text), "kernel threads"));
    module.files["cpu1/write/uncharged"] = module.files["cpu2/write/uncharged"] = "16384";
    EXPECT_TRUE(mentions(shown(module, Form::text), "written 2 MiB that no group is charged for"));

    clear_all(module);
    EXPECT_FALSE(mentions(shown(module, Form::text), "kernel threads"));
    EXPECT_TRUE(mentions(shown(module, Form::json), R"("uncharged_bytes": 1048576)"));
    EXPECT_TRUE(mentions(shown(module, Form::metrics),
                         R"(memweir_uncharged_events_total{cpu="2",direction="write"} 16384)"));
}

TEST(Status, TheCheckNamesEachLapse)
{
    const std::pair<ModelModule::Files, std::string> cases[] = {
        {{}, ""},
        {{{"cpu1/state", "offline"}, {"cpu1/fault", "taken"}}, ""},
        {{{"nr_overdue", "1"}, {"cpu1/read/escaped", "9"}, {"sections", "99999996:5"}}, ""},
        {{{"cpu1/state", "fault"}, {"cpu1/fault", "taken"}}, "CPU 1: taken; it runs unlimited"},
        {{{"cpu3/state", "fault"}, {"cpu3/fault", "taken"}, {"groups/0/state", "fault"}},
         "/batch: its limits do not bind on every CPU (CPU 3: taken)"},
        {{{"groups/0/state", "waiting"}},
         "/batch: there is no such cgroup now; its settings bind when there is"},
        {{{"groups/0/state", "waiting"}, {"groups/0/read/limit", "max"}}, ""},
        {{{"experiment", "99999998"}},
         "PID 99999998 overrides the settings until its experiment ends"},
        {{{"escaping", "1"}}, "traffic has escaped a limit in the last 10 s"},
        {{{"overdue", "0:2000000"}},
         "PID 0 has held a section for 2 s; it is past protect_max, so it binds nobody"}};
    for (const auto& [files, expected] : cases) {
        ModelModule module;
        limit_batch(module);
        for (const auto& [file, value] : files) {
            module.files[file] = value;
        }
        const Status status = read_status(module, {0, 1});
        EXPECT_EQ(join(lapses(status), "\n"), expected);
        EXPECT_TRUE(mentions(render(status, Form::text), expected));
    }
}

} // namespace
} // namespace memweir
