// SPDX-License-Identifier: GPL-2.0-only
#include "base/cpu_list.h"
#include "base/file.h"
#include "base/machine.h"
#include "base/text.h"
#include "base/units.h"
#include "output/json.h"
#include "refusal.h"
#include "scratch.h"

#include <sys/resource.h>

#include <cmath>
#include <sys/stat.h>
#include <unistd.h>

namespace memweir {
namespace {

TEST(Units, BinaryAndDecimalInAnySpelling)
{
    for (const char* text : {"100M", "100m", "100MiB/s", "100 mib/S", " 100 MIB / s\r", "100Mi",
                             "102400K", "100\u00a0MiB/s", "0.09765625G", "104857600B/s"}) {
        EXPECT_EQ(parse_limit(text), 100 * MiB) << text;
    }
    for (const char* text : {"100MB/s", "100 mb/s", "100MB", ".1GB/s", "100000kB/sec"}) {
        EXPECT_EQ(parse_limit(text), 100000000U) << text;
    }
    EXPECT_EQ(parse_limit(" MAX "), unlimited);
}

TEST(Units, RefusalsNameTheCauseAndASpelling)
{
    const std::pair<std::string, const char*> cases[] = {
        {"", "empty"},
        {"100", "no unit"},
        {"-5M", "negative"},
        {"fast", "number"},
        {".M", "number"},
        {"1,5G", "comma"},
        {"100Mbit/s", "unit is unknown"},
        {"100M/h", "unit is unknown"},
        {"100/s", "unit is unknown"},
        {"1e3M", "unit is unknown"},
        {"99999999999999999999M", "too large"},
        {"8388608T", "too large"},
        {std::string(100, '1') + "M", "longer than"},
    };
    for (const auto& bad : cases) {
        const std::string message = refusal<UsageError>([&] { parse_limit(bad.first); });
        EXPECT_TRUE(mentions(message, bad.second));
        EXPECT_TRUE(mentions(message, "100MiB/s"));
    }
    EXPECT_THROW(parse_size("4M/s"), UsageError);
    EXPECT_THROW(parse_rate("max"), UsageError);
}

TEST(Units, ExactFormatComesBackUnchanged)
{
    for (const Rate rate : {Rate{0}, Rate{1234567}, 100 * MiB, Rate{30000000}, GiB, unlimited}) {
        EXPECT_EQ(parse_limit(format_limit_exactly(rate)), rate);
    }
    EXPECT_EQ(format_limit_exactly(100 * MiB), "100MiB/s");
    EXPECT_EQ(format_limit_exactly(30000000), "30MB/s");
    EXPECT_EQ(format_rate(2000 * MiB), "2000 MiB/s");
    EXPECT_EQ(format_rate(100000000), "95.4 MiB/s");
    EXPECT_EQ(format_rate(2 * GiB), "2 GiB/s");
}

TEST(Units, TimesPercentagesCountsAndSwitches)
{
    EXPECT_EQ(parse_duration("4.096 MS"), 4096 * microsecond);
    EXPECT_EQ(parse_duration("100\u00b5s"), 100 * microsecond);
    EXPECT_THROW(parse_duration("5"), UsageError);
    EXPECT_THROW(parse_duration("5m"), UsageError);
    EXPECT_EQ(format_duration(4096 * microsecond), "4.096 ms");
    EXPECT_DOUBLE_EQ(parse_percent("2.5 %"), 0.025);
    EXPECT_THROW(parse_percent("0.1"), UsageError);
    EXPECT_EQ(parse_count("99", 1, 99), 99U);
    EXPECT_THROW(parse_count("100", 1, 99), UsageError);
    EXPECT_TRUE(parse_switch("ON"));
    EXPECT_FALSE(parse_switch("0"));
    EXPECT_THROW(parse_switch("2"), UsageError);
}

TEST(CpuLists, ReadAsTasksetDoes)
{
    EXPECT_EQ(parse_cpu_list("3, 1 - 2,2,8-12:2"), (CpuList{1, 2, 3, 8, 10, 12}));
    EXPECT_EQ(format_cpu_list({0, 1, 2, 5, 7, 8}), "0-2,5,7-8");
    for (const char* text : {"", "1,", "-1", "3-1", "1-", "0-4:0", "8192", "a", "1 2", "1:2"}) {
        EXPECT_THROW(parse_cpu_list(text), UsageError) << text;
    }
}

TEST(Text, OutsideTextCannotDriveATerminal)
{
    EXPECT_EQ(printable("a\x1b[2J\n"), "a\\x1b[2J\\x0a");
    EXPECT_EQ(printable("caf\u00e9"), "caf\u00e9");
    EXPECT_EQ(printable("\xc2\x9b\xff\xe2\x82"), "\\xc2\\x9b\\xff\\xe2\\x82");
}

TEST(Text, SuggestsOnlyWhatIsClose)
{
    const std::vector<std::string> words = {"read", "write", "period"};
    EXPECT_EQ(suggest("raed", words), "read");
    EXPECT_EQ(suggest("period_us", words), "period");
    EXPECT_EQ(suggest("banana", words), std::nullopt);
}

TEST(Files, ReplacingKeepsModeAndLinks)
{
    const std::string path = testing::TempDir() + "memweir-" + std::to_string(getpid());
    const std::string link = path + ".link";
    replace_file(path, "old");
    ASSERT_EQ(chmod(path.c_str(), 0640), 0);
    ASSERT_EQ(symlink(path.c_str(), link.c_str()), 0);
    replace_file(link, "new");
    struct stat info {};
    stat(path.c_str(), &info);
    EXPECT_EQ(read_file(path), "new");
    EXPECT_EQ(info.st_mode & 0777, 0640U);
    EXPECT_TRUE(mentions(refusal([&] { check_replaceable(path + ".d/x"); }), "No such file"));
    EXPECT_TRUE(mentions(refusal([] { read_file("/dev/zero"); }), "larger than"));
    unlink(link.c_str());
    unlink(path.c_str());
}

TEST(Output, JsonKeepsOrderAndEscapes)
{
    const Json json = Json::object()
                          .set("z", "a\"b\xff")
                          .set("list", CpuList{1, 2})
                          .set("big", UINT64_MAX)
                          .set("x", 99.9)
                          .set("nan", std::nan(""))
                          .set("none", Json::array());
    EXPECT_EQ(json.line(), R"({"z":"a\"b\\xff","list":[1,2],"big":18446744073709551615,)"
                           R"("x":99.9,"nan":null,"none":[]})"
                           "\n");
    EXPECT_EQ(Json::object().set("a", true).pretty(), "{\n  \"a\": true\n}\n");
}

TEST(Text, BidirectionalControlsAreSpelledOut)
{
    // Split, so that the compiler sees none.
    EXPECT_EQ(printable(std::string("a\xe2\x80") + "\xaez"), "a\\xe2\\x80\\xaez");
    EXPECT_EQ(printable(std::string("\xe2\x81") + "\xa6\xd8\x9c"), "\\xe2\\x81\\xa6\\xd8\\x9c");
    EXPECT_EQ(printable("\u05d0\u202f\u2027"), "\u05d0\u202f\u2027");
}

TEST(Errors, OutOfDescriptorsIsNotAMissingFile)
{
    rlimit old{};
    getrlimit(RLIMIT_NOFILE, &old);
    const rlimit none{0, old.rlim_max};
    setrlimit(RLIMIT_NOFILE, &none);
    const std::string reading = refusal([] { online_cpus(); });
    const std::string listing = refusal([] { list_directory("/"); });
    setrlimit(RLIMIT_NOFILE, &old);
    EXPECT_TRUE(mentions(reading, "ulimit -n"));
    EXPECT_TRUE(mentions(listing, "ulimit -n"));
}

TEST(NewFile, TheOldOneStaysUntilTheNewIsWhole)
{
    const Scratch folder;
    replace_file(folder / "a", "old");
    NewFile(folder / "a").write("abandoned");
    EXPECT_EQ(list_directory(folder.path), std::vector<std::string>{"a"});

    NewFile file(folder / "a");
    file.write("new");
    EXPECT_EQ(read_file(folder / "a"), "old");
    file.commit();
    EXPECT_EQ(read_file(folder / "a"), "new");
    EXPECT_EQ(list_directory(folder.path), std::vector<std::string>{"a"});
}

} // namespace
} // namespace memweir
