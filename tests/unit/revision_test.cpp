// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"
#include "base/text.h"
#include "control/revision.h"
#include "model_module.h"
#include "refusal.h"
#include "scratch.h"

#include <random>
#include <unistd.h>

namespace memweir {
namespace {

const Locator locator{[](std::string_view path) { return cgroup_named(path, ""); },
                      [](std::string_view name) {
                          return UnitGroup{Group("/system.slice/" + std::string(name)), true};
                      }};

Revision setting(const CpuList& cpus, const char* key, const char* text)
{
    Revision revision{.all_cpus = {0, 1, 2, 3}};
    revision.settings.put(knob(key), cpus, parse_knob(knob(key), text));
    return revision;
}

Revision removing(const CpuList& cpus, const char* key)
{
    Revision revision{.all_cpus = {0, 1, 2, 3}};
    revision.removed.put(knob(key), cpus, "0");
    return revision;
}

std::string after(const std::string& text, const Revision& revision)
{
    return revised(text, "f", revision, locator);
}

TEST(Revision, KeepsEveryOtherByte)
{
    const std::string before = "Period\u00a0= '2ms'# caf\xe9?\n"
                               "version = 2\n"
                               "max_slowdown = '5%' # agreed\n"
                               "deadlines = [\n  '\u00b5=90us',\n]\n"
                               "percentile = '99%'\n"
                               "\n# The mapper.\n[[ CPU ]]\n"
                               "  cpus = [1, 2]\n"
                               "  read = '1.5G'   # measured\n"
                               "  write = '1024K'\n"
                               "  monitor = true\n"
                               "# The end.\n";
    const std::string expected = "Period\u00a0= \"500us\"# caf\xe9?\n"
                                 "version = 2\n"
                                 "# agreed\n"
                                 "deadlines = [\"1ms\"]\n"
                                 "bandwidth = \"3GiB/s\"\n"
                                 "\n# The mapper.\n[[ CPU ]]\n"
                                 "  cpus = [1, 2]\n"
                                 "  read = \"9MiB/s\"   # measured\n"
                                 "  write = '1024K'\n"
                                 "  monitor = false\n"
                                 "  protected_read = \"5MiB/s\"\n"
                                 "# The end.\n"
                                 "\n[[ CPU ]]\ncpus = \"3\"\nread = \"9MiB/s\"\n";
    Revision revision = setting({1, 2, 3}, "read", "9M");
    revision.settings.merge(setting({1, 2}, "write", "1M").settings);
    revision.settings.merge(setting({1, 2}, "monitor", "off").settings);
    revision.settings.merge(setting({1, 2}, "protected_read", "5M").settings);
    revision.settings.merge(setting({}, "period", "500us").settings);
    revision.settings.put_unlimited({0});
    revision.note = [](Findings& findings) {
        findings = {3 * GiB, std::nullopt, std::nullopt, {{"", millisecond}}};
    };
    for (const std::string mark : {"", "\ufeff"}) {
        for (const char* line_break : {"\n", "\r\n", "\r"}) {
            const std::string result =
                after(mark + replace_all(before, "\n", line_break), revision);
            EXPECT_EQ(result, mark + replace_all(expected, "\n", line_break));
            EXPECT_EQ(after(result, revision), result);
        }
    }
}

TEST(Revision, RaisesTheVersionOnlyForAKeyThatNeedsIt)
{
    EXPECT_EQ(after("version = 1", {}), "version = 1");
    EXPECT_EQ(after("version = 1", setting({}, "reclaim", "on")), "version = 1\nreclaim = true\n");
    EXPECT_EQ(after("version = 1", setting({}, "protect_priority", "80")),
              "version = 2\nprotect_priority = 80\n");
    EXPECT_EQ(after("version = 2", setting({}, "protect_max", "MAX")),
              "version = 3\nprotect_max = \"max\"\n");
    EXPECT_EQ(after("version = 3", setting({}, "protect_priority", "80")),
              "version = 3\nprotect_priority = 80\n");
    Revision group;
    group.settings.put(knob("protect"), Group("/a "), "1");
    group.settings.put_idle(Group("/b"));
    EXPECT_EQ(after("version = 1", group),
              "version = 2\n\n[[group]]\ncgroup = \"/a \"\nprotect = true\n");
}

TEST(Revision, LeavesOtherCpusTheirValues)
{
    const std::string text = "version = 1\n[cpu]\ncpus = 'all'\nread = '1G'\n";
    EXPECT_EQ(after(text, setting({1}, "read", "max")),
              "version = 1\n[[cpu]]\ncpus = 'all'\nread = '1G'\n"
              "\n[[cpu]]\ncpus = \"1\"\nread = \"max\"\n");
    EXPECT_EQ(after(text, removing({1}, "read")),
              "version = 1\n\n[[cpu]]\ncpus = \"0,2-3\"\nread = '1G'\n");
    EXPECT_EQ(after(text, removing({0, 1, 2, 3}, "read")), "version = 1\n");
    EXPECT_EQ(after("\ufeffreclaim = 1\nversion = 1\n", removing({}, "reclaim")),
              "\ufeffversion = 1\n");
}

TEST(Revision, FindsAGroupByItsUnit)
{
    Revision revision;
    revision.settings.put_limit(knob("read"), Group("/system.slice/m.service"), 2 * MiB);
    EXPECT_EQ(after("version = 2\n[[group]]\nunit = 'm'\nread = '1G'\n", revision),
              "version = 2\n[[group]]\nunit = 'm'\nread = \"2MiB/s\"\n");
}

TEST(Revision, AnySeriesOfChangesAddsUp)
{
    std::mt19937 random(1);
    const ModelModule module;
    std::string text;
    Settings expected;
    expected.put_unlimited(module.cpus());
    for (int round = 0; round < 150; round++) {
        CpuList cpus = module.cpus();
        std::erase_if(cpus, [&](unsigned) { return random() % 2 == 0; });
        const char* key = random() % 2 == 0 ? "read" : "write";
        const char* value = std::array{"1M", "2M", "max", ""}[random() % 4];
        text = after(text, *value != '\0' ? setting(cpus, key, value) : removing(cpus, key));
        expected.merge(setting(cpus, key, *value != '\0' ? value : "max").settings);
        const Settings said = settings_of(parse_configuration(text, "f"), module);
        for (const auto& [where, wanted] : expected.all()) {
            ASSERT_EQ(said.value(*wanted.knob, wanted.cpu), wanted.value) << text;
        }
    }
}

TEST(Revision, RefusesAFileThatItCannotRead)
{
    const Scratch scratch;
    const std::string path = scratch / "f";
    const Revision revision = setting({1}, "read", "9M");
    EXPECT_TRUE(read_for_revision(path).entries.empty());
    revise_file(path, revision);
    EXPECT_EQ(read_for_revision(path).entries.size(), 1U);

    const std::pair<const char*, const char*> cases[] = {
        {"version = 2\nperoid = '1ms'\n", "f:2: peroid: unknown key"},
        {"# notes\n", "version: the key is missing"},
        {"version = 2\ncpu = [{cpus = 1}]\n", "begin each with [[cpu]]"},
        {"version = 2\ncpu.cpus = 1\n", "begin each with [[cpu]]"}};
    for (const auto& [text, words] : cases) {
        replace_file(path, text);
        EXPECT_TRUE(mentions(refusal([&] { read_for_revision(path); }), words));
        EXPECT_TRUE(mentions(refusal([&] { revise_file(path, revision); }), words));
        EXPECT_EQ(read_file(path), text);
    }
    ASSERT_EQ(symlink("loop", (scratch / "loop").c_str()), 0);
    EXPECT_TRUE(mentions(refusal([&] { read_for_revision(scratch / "loop"); }), "cannot open"));
    EXPECT_TRUE(mentions(refusal([&] { read_for_revision(scratch / "no/f"); }), "cannot write"));
}

} // namespace
} // namespace memweir
