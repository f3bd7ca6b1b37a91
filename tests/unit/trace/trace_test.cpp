// SPDX-License-Identifier: GPL-2.0-only
#include "made.h"
#include "trace/analyse/analysis.h"
#include "trace/record/kernel.h"
#include "trace/record/symbols.h"

namespace memweir::trace {
namespace {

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

TEST_F(Made, AWaitBeforeAMigrationKeepsItsCause)
{
    at(0, switches, 0, {0, 0, 8}, "rival");
    at(100, wakes, 8, {7, 0});
    at(5100, migrations, 8, {7, 1});
    cpu_ = 1;
    at(5110, switches, 0, {0, 0, 7}, "loop");
    EXPECT_EQ(rows(analyse_timing(read(), timeline_, 1), 5),
              "100000,1,7,loop,5010000,5000000,behind rival (8)\n");
}

TEST_F(Made, ATaskThatNeverRunsIsAmongTheWorst)
{
    at(0, switches, 0, {0, 0, 8}, "rival");
    at(100, wakes, 8, {7, 0});
    at(900, calls, 8);
    EXPECT_TRUE(mentions(rows(analyse_timing(read(), timeline_, 1), 5),
                         "800000,800000,\"behind rival (8), and still waiting"));
}

TEST_F(Made, AHeldTaskLeavesItsCoreToOthers)
{
    at(0, switches, 0, {0, 0, 7}, "hog");
    at(100, holds, 7);
    at(100, task_holds, 7);
    at(110, switches, 7, {7, 128, 8}, "other");
    at(200, wakes, 8, {9, 0});
    at(900, releases, 8);
    at(900, wakes, 8, {7, 0});
    at(950, switches, 8, {8, 1, 7}, "hog");
    at(960, task_releases, 7);
    EXPECT_EQ(rows(analyse_timing(read(), timeline_, 9), 0), "7,hog,810000,100000,50000,0\n");
}

TEST_F(Made, TheHeldTaskPaysForWhatIsCountedMeanwhile)
{
    at(0, switches, 0, {0, 0, 7}, "hog");
    at(100, holds, 7);
    at(110, switches, 7, {7, 0, 2}, "memweir/0");
    at(1000, samples, 2, {4096, 2, 1}, "memweir/0");
    EXPECT_EQ(rows(analyse_bandwidth(read()), 0), "7,hog,0,4096,4096000,100.000\n");
}

struct MadeWithoutHolds : Made {
    MadeWithoutHolds() : Made(false) {}
};

TEST_F(MadeWithoutHolds, TimeHeldIsUnknown)
{
    at(0, calls, 7, {1});
    at(10, returns, 7, {2});
    EXPECT_EQ(rows(analyse_calls(read(), {"f", {}}), 1),
              "0,7,<unknown>,10000,10000,,arg1=1 ret=2\n");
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
    pages().note_loss(2);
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

struct Semaphores : Made {
    Semaphores()
    {
        file_.write_texts(Chunk::task, {"7", "7", "a"});
        file_.write_texts(Chunk::task, {"8", "7", "b"});
        at(0, futexes, 7, {0x10, wait, 0, 0, 1});
    }
    std::string deadlocks() { return rows(analyse_locks(read(), std::nullopt), 1); }

    static constexpr int wait = 393;
};

TEST_F(Semaphores, ThreadsThatAllWaitAreDeadlocked)
{
    at(1, futexes, 8, {0x20, wait, 0, 0, 1});
    EXPECT_EQ(deadlocks(), "1,7,a,0x10,,,0,semaphore\n1,8,b,0x20,,,1000,semaphore\n");
}

TEST_F(Semaphores, NotIfOneHasBeenPosted)
{
    at(1, futexes, 8, {0x10, 129, 1});
    at(2, futexes, 8, {0x20, wait, 0, 0, 1});
    EXPECT_EQ(deadlocks(), "");
}

TEST_F(Semaphores, NotIfOneMayTimeOut)
{
    at(1, futexes, 8, {0x20, wait, 0, 0, 1, 0, 0, 0x1000});
    EXPECT_EQ(deadlocks(), "");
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
    EXPECT_TRUE(mentions(refusal([&] { return self.find("memweir::dt::render"); }), "2 functions"));
    EXPECT_TRUE(
        mentions(refusal([] { return ElfFile(MEMWEIR_SOURCE_DIR "/COPYING"); }), "cannot read"));
    EXPECT_EQ(probe_name("./a:b/loop:ns::step"), "ns::step");
    EXPECT_EQ(probe_name("./a:b/loop:src/loop.c:42"), "src/loop.c:42");
    EXPECT_EQ(parse_spot("ns::operator+").offset, std::nullopt);
    EXPECT_EQ(parse_spot("ns::step+0x10").offset, 16U);
    EXPECT_TRUE(mentions(refusal([&] {
                             return self.find_probe({name, 1, {}});
                         }),
                         "no instruction"));
    EXPECT_TRUE(mentions(refusal([&] {
                             return self.find_probe({name, 1 << 20, {}});
                         }),
                         "bytes long"));
}

} // namespace
} // namespace memweir::trace
