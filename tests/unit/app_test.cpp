// SPDX-License-Identifier: GPL-2.0-only
#include "refusal.h"
#include "trace/format/decoder.h"
#include "trace/record/collector.h"

#include <bit>
#include <fcntl.h>
#include <random>
#include <unistd.h>

namespace memweir::app {
namespace {

using namespace std::string_literals;

Value integer(std::int64_t number)
{
    return {MEMWEIR_TYPE_SIGNED, static_cast<std::uint64_t>(number), {}};
}

std::string format(std::string_view text, const std::vector<Value>& values, unsigned long_size = 8)
{
    return format_log(text, values, long_size);
}

struct Log : Receiver {
    void take_note(std::string_view note) override { decoder.take_note(note); }
    void take_batch(std::string_view batch) override
    {
        for (const Record& record : decoder.decode(batch)) {
            text += std::string(record.kind()) + " " + record.name() + " " + record.text() + "\n";
        }
    }

    Decoder decoder;
    std::string text;
};

// The rings that tests/host/app/kinds.c left, written by version 1 of the library.
class SampleRings : public testing::Test {
protected:
    void SetUp() override { replace_file(path, sample); }
    void TearDown() override { unlink(path.c_str()); }

    const std::string folder = MEMWEIR_SOURCE_DIR "/tests/unit/samples/";
    const std::string sample = read_file(folder + "rings-version-1");
    const std::string path = testing::TempDir() + "rings-" + std::to_string(getpid());
    Log log;
};

TEST(LogFormat, FollowsTheWritersSizeOfLong)
{
    EXPECT_EQ(format("%lx %zu", {integer(-1), integer(-1)}, 4), "ffffffff 4294967295");
    EXPECT_EQ(format("%lx %hhd\n", {integer(-1), integer(255)}), "ffffffffffffffff -1");
    EXPECT_EQ(
        format("%+08.2e|%-*d|%#o", {{MEMWEIR_TYPE_REAL, std::bit_cast<std::uint64_t>(1234.5), {}},
                                    integer(3),
                                    integer(7),
                                    integer(8)}),
        "+1.23e+03|7  |010");
}

TEST(LogFormat, TrustsNeitherFormatNorValues)
{
    EXPECT_EQ(format("%s %n %f", {integer(1), integer(2), integer(3)}), "1 2 3");
    EXPECT_EQ(format("%d %d %", {integer(1)}), "1 %d %");
    EXPECT_EQ(format("%m %1$d", {integer(1)}), "%m %1$d 1");
    EXPECT_EQ(format("%*d", {integer(INT32_MAX), integer(1)}).size(), 1024U);
}

TEST(Sites, ReadsLiteralsAsTheCompilerDoes)
{
    const auto sites = parse_sites(R"x(1, "L", 2, 7, 0, "a.c", "t", "\u00e9\t" "a,b" R"-(\n")-")x"
                                   "\0"
                                   R"(2, "L", 2, 7, 0, "a.c", "t", "a later version")"s);
    ASSERT_EQ(sites.size(), 1U);
    EXPECT_EQ(sites.begin()->second, (Site{Site::Kind::log, 2, 7, "a.c", "t", "é\ta,b\\n\""}));
}

TEST_F(SampleRings, StillDecode)
{
    log.take_note("sites\0"s + "0123456789abcdef\0"s + read_file(folder + "sites-version-1"));
    Collector(path).poll(log);
    EXPECT_TRUE(mentions(log.text, "begin needle outer 5000\nbegin needle inner \n"));
    EXPECT_TRUE(mentions(log.text, "value needle gains 0.5 -1.25\n"));
    EXPECT_TRUE(mentions(log.text, "18446744073709551615 ffffffff abc c copied  |  3.14 0x10\n"));
}

TEST_F(SampleRings, OfALaterVersionAreRefused)
{
    replace_file(path, std::string(sample).replace(4, 1, "\2"));
    EXPECT_TRUE(mentions(refusal([&] { Collector{path}; }), "has rings of version 2"));
}

TEST_F(SampleRings, MayBeCutUnderTheReader)
{
    Collector collector(path);
    ASSERT_EQ(truncate(path.c_str(), 100), 0);
    collector.poll(log);
    EXPECT_EQ(log.text, "");
    EXPECT_TRUE(mentions(collector.take_warnings().at(0), "is damaged"));
}

TEST_F(SampleRings, MayChangeUnderTheReader)
{
    std::mt19937 random(1);
    int damaged = 0;
    const UniqueFd file = open_file(path, O_WRONLY);
    for (int round = 0; round < 300; ++round) {
        ASSERT_GT(pwrite(file.get(), sample.data(), sample.size(), 0), 0);
        Collector collector(path);
        for (int change = 0; change < 20; ++change) {
            const auto byte = static_cast<char>(random());
            const auto at =
                change % 4 == 0 ? random() % 600 : sizeof(memweir_header) + random() % 900;
            ASSERT_EQ(pwrite(file.get(), &byte, 1, static_cast<off_t>(at)), 1);
        }
        collector.poll(log);
        damaged += collector.take_warnings().empty() ? 0 : 1;
    }
    EXPECT_GT(damaged, 10);
    EXPECT_NE(log.text, "");
}

} // namespace
} // namespace memweir::app
