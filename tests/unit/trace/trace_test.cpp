// SPDX-License-Identifier: GPL-2.0-only
#include "refusal.h"
#include "trace/analyse/analysis.h"
#include "trace/record/kernel.h"
#include "trace/record/symbols.h"

#include <sys/mman.h>
#include <unistd.h>

namespace memweir::trace {
namespace {

std::unique_ptr<Reader> reader_of(const std::string& bytes)
{
    UniqueFd file(memfd_create("test", 0));
    EXPECT_EQ(write(file.get(), bytes.data(), bytes.size()), static_cast<ssize_t>(bytes.size()));
    return std::make_unique<Reader>(std::move(file), "it");
}

std::size_t count_of(Reader& reader)
{
    std::size_t count = 0;
    while (reader.next() != nullptr) {
        count++;
    }
    return count;
}

std::string sample()
{
    return read_file(MEMWEIR_SOURCE_DIR "/tests/host/trace/version-1.trace");
}

// Writes a recording of one CPU, with times in microseconds.
class Made : public testing::Test {
protected:
    enum Id : unsigned {
        switches = 1,
        wakes,
        holds,
        releases,
        irq_holds,
        calls,
        returns,
        futexes,
        futex_returns
    };

    Made()
    {
        const auto add = [&](const char* system, const std::string& format) {
            file_.write_texts(Chunk::format, {system, format});
        };
        add("sched", make_format("sched_switch", switches,
                                 {"prev_pid", "prev_state", "next_pid", "next_comm"}));
        add("sched", make_format("sched_waking", wakes, {"pid", "target_cpu"}));
        add("memweir", make_format("memweir_hold", holds, {}));
        add("memweir", make_format("memweir_release", releases, {"held_ns"}));
        add("memweir", make_format("memweir_irq_hold", irq_holds, {"wait_ns"}));
        add("call", make_format("f", calls, {"arg1"}));
        add("return", make_format("f_return", returns, {"ret"}));
        add("lock", make_format("futex", futexes, {"lock", "op", "value", "owner"}));
        add("lock", make_format("futex_return", futex_returns, {"ret"}));
    }

    void at(std::int64_t time, Id id, int tid, std::initializer_list<std::int64_t> numbers = {},
            const char* name = "")
    {
        std::string fields;
        for (const std::int64_t number : numbers) {
            append(fields, number);
        }
        pages_.add(time * microsecond, id, tid, fields + name);
    }

    Reader& read()
    {
        pages_.flush();
        file_.write(Chunk::end, "");
        reader_ = reader_of(output_.buffer);
        return *reader_;
    }

    // The rows of one table, as CSV; or the table as text.
    std::string rows(std::unique_ptr<Analysis> analysis, std::size_t table, bool text = false)
    {
        Analyses analyses;
        analyses.push_back(std::move(analysis));
        analyse(*reader_, timeline_, analyses);
        Sheets sheets;
        analyses[0]->report(sheets, timeline_);
        const std::string csv = sheets.all.at(table).csv();
        return text ? sheets.all.at(table).text() : csv.substr(csv.find('\n') + 1);
    }

    Output output_;
    FileSink file_{output_};
    PageWriter pages_{file_, 0};
    std::unique_ptr<Reader> reader_;
    Timeline timeline_;
};

TEST_F(Made, ATasksTimeIsSplitFourWays)
{
    at(0, switches, 0, {0, 0, 7}, "loop");
    at(100, holds, 7);
    at(110, switches, 7, {7, 256, 2}, "memweir/0");
    at(400, releases, 2, {300000});
    at(400, switches, 2, {2, 1, 8}, "other");
    at(450, switches, 8, {8, 1, 7}, "loop");
    at(500, irq_holds, 7, {20000});
    at(600, switches, 7, {7, 1, 0});
    at(1000, wakes, 0, {7, 0});
    EXPECT_EQ(rows(analyse_timing(read(), timeline_, 1), 0), "7,loop,320000,230000,50000,400000\n");
}

TEST_F(Made, ATaskThatOutranksTheHoldIsNotHeld)
{
    at(0, switches, 0, {0, 0, 7});
    at(100, holds, 7);
    at(300, switches, 7, {7, 1, 2}, "memweir/0");
    at(400, releases, 2, {300000});
    EXPECT_EQ(rows(analyse_timing(read(), timeline_, 1), 0), "");
}

TEST_F(Made, ALateTaskNamesTheOneAheadOfIt)
{
    at(0, switches, 0, {0, 0, 8}, "rival");
    at(100, wakes, 8, {7, 0});
    at(350, switches, 8, {8, 1, 9}, "brief");
    at(400, switches, 9, {9, 1, 7}, "loop");
    EXPECT_EQ(rows(analyse_timing(read(), timeline_, 1), 5),
              "100000,0,7,loop,300000,300000,behind rival (8)\n");
}

TEST_F(Made, PairsGiveTheirSpread)
{
    for (std::int64_t i = 1; i <= 100; i++) {
        at(1000 * i, calls, 7);
        at(1000 * i + i, returns, 7);
    }
    EXPECT_TRUE(mentions(rows(analyse_pairs(read(), "f", "f_return", "task"), 0),
                         "100,1000,50500,49984,89984,98944,99968,100000,5.096,"));
}

TEST_F(Made, NoCallSpansALoss)
{
    at(0, calls, 7, {1});
    pages_.note_loss(2);
    at(500, returns, 7, {2});
    at(600, calls, 7, {3});
    at(610, returns, 7, {4});
    EXPECT_EQ(rows(analyse_calls(read(), {"f", {}}), 1),
              "600000,7,<unknown>,10000,10000,0,arg1=3 ret=4\n");
    EXPECT_TRUE(mentions(reader_->warnings().at(0), "2 events were lost"));
}

TEST_F(Made, CallsThatNeverReturnAreForgotten)
{
    for (int i = 0; i < 100; i++) {
        at(i, calls, 7);
    }
    for (int i = 0; i < 100; i++) {
        at(100 + i, returns, 7);
    }
    EXPECT_TRUE(mentions(rows(analyse_calls(read(), {"f", {}}), 0, true), "(72 unmatched)"));
}

TEST_F(Made, AReleasedLockClosesNoCycle)
{
    file_.write_texts(Chunk::task, {"8", "7", "b"});
    at(0, futexes, 7, {0x10, 128, 2, 8});
    at(1, futexes, 8, {0x10, 129, 1, 0});
    at(2, futexes, 8, {0x20, 128, 2, 7});
    EXPECT_EQ(rows(analyse_locks(read(), std::nullopt), 1), "");
}

TEST_F(Made, MistakesAreNamed)
{
    Reader& reader = read();
    const auto pairs = [&](const char* begin, const char* by = "task") {
        return refusal<UsageError>([&] { analyse_pairs(reader, begin, "f_return", by); });
    };
    EXPECT_TRUE(mentions(pairs("sched_swich"), "did you mean 'sched_switch'?"));
    EXPECT_TRUE(mentions(pairs("f,arg9=1"), "no field 'arg9'"));
    EXPECT_TRUE(mentions(pairs("f,arg1"), "not a condition"));
    EXPECT_TRUE(mentions(pairs("f,arg1=many"), "whole number"));
    EXPECT_TRUE(mentions(pairs("f", "arg1"), "f_return has no number"));
    EXPECT_EQ(pairs(" f , arg1 != -0x10"), "accepted");
}

TEST(Recording, OtherFilesAndVersionsAreRefused)
{
    EXPECT_TRUE(mentions(refusal([] { reader_of(""); }), "not a recording"));
    EXPECT_TRUE(
        mentions(refusal([] { reader_of(sample().replace(magic.size(), 1, "\2")); }), "version 2"));
}

TEST(Recording, EveryStartOfOneYieldsWhatItHolds)
{
    const std::string whole = sample();
    const auto complete = reader_of(whole);
    const std::size_t all = count_of(*complete);
    EXPECT_TRUE(complete->warnings().empty());
    std::size_t last = 0;
    std::size_t steps = 0;
    for (std::size_t size = 16; size < whole.size(); size += 997) {
        const auto reader = reader_of(whole.substr(0, size));
        const std::size_t count = count_of(*reader);
        EXPECT_GE(count, last);
        EXPECT_TRUE(mentions(reader->warnings().at(0), "truncated"));
        steps += count > std::exchange(last, count) ? 1 : 0;
    }
    EXPECT_GT(steps, 30U);
    EXPECT_EQ(count_of(*reader_of(whole.substr(0, whole.size() - 1))), all);
}

TEST(Symbols, AFunctionIsFoundByNameAndByOffset)
{
    const ElfFile self("/proc/self/exe");
    const std::string name = "memweir::trace::parse_type";
    EXPECT_TRUE(mentions(self.function_at(self.find(name).offset + 4), name + '('));
    EXPECT_TRUE(
        mentions(refusal([&] { return self.find("memweir::trace::Sheet::add"); }), "2 functions"));
    EXPECT_TRUE(
        mentions(refusal([] { return ElfFile(MEMWEIR_SOURCE_DIR "/COPYING"); }), "cannot read"));
    EXPECT_EQ(probe_name("./a:b/loop:ns::step"), "ns::step");
}

} // namespace
} // namespace memweir::trace
