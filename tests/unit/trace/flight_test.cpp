// SPDX-License-Identifier: GPL-2.0-only
#include "base/machine.h"
#include "refusal.h"
#include "scratch.h"
#include "trace/record/flight.h"

namespace memweir::trace {
namespace {

// In each round, the task "loop" is woken and waits 5 ms for its CPU.
class LateTask : public Source {
public:
    void start(Sink& sink) override
    {
        sink.write_texts(
            Chunk::format,
            {"sched", make_format("sched_switch", 1, {"prev_pid", "prev_state", "next_pid"})});
        sink.write_texts(Chunk::format,
                         {"sched", make_format("sched_waking", 2, {"pid", "target_cpu"})});
        sink.write_texts(Chunk::task, {std::to_string(loop), std::to_string(loop), "loop"});
    }

    void poll(Sink& sink) override
    {
        if (stopped_) {
            return;
        }
        PageWriter pages(sink, 0);
        const Nanoseconds start = std::exchange(round_began_, now());
        const auto add = [&](int ms, unsigned id, int tid,
                             std::initializer_list<std::int64_t> numbers) {
            std::string fields;
            for (const std::int64_t number : numbers) {
                append(fields, number);
            }
            pages.add(start + ms * millisecond, id, tid, fields);
        };
        add(0, 2, 0, {loop, 0});
        add(5, 1, 0, {0, 0, loop});
        add(6, 1, loop, {loop, 1, 0});
        pages.flush();
    }

    void stop() override { stopped_ = true; }

private:
    static constexpr int loop = 5000000; // above any real one
    Nanoseconds round_began_ = now();
    bool stopped_ = false;
};

class Flight : public testing::Test {
protected:
    // Returns how many of them it took.
    int fly(int rounds, Nanoseconds threshold, bool go_on)
    {
        const auto note = [this](std::string_view text) { said_.append(text) += '\n'; };
        int done = 0;
        Plan plan;
        plan.sources.push_back(std::make_unique<LateTask>());
        plan.go_on = [&](Nanoseconds /*complete*/) { return ++done < rounds; };
        record_to_file(
            std::move(plan),
            {folder_ / "a.trace", 100 * millisecond, {threshold, go_on, {}}, 2, note, note});
        return done;
    }

    Scratch folder_;
    std::string said_;
};

TEST_F(Flight, ItStopsAtTheFirstLongWaitAndSavesIt)
{
    EXPECT_EQ(fly(9, millisecond, false), 1);
    EXPECT_TRUE(mentions(said_, "'loop' waited 5 ms for CPU 0\nwrote "));
    Reader reader(folder_ / "a.trace");
    ASSERT_NE(reader.next(), nullptr);
    EXPECT_TRUE(reader.warnings().empty());
}

TEST_F(Flight, ItNumbersItsFilesAfterAnEarlierRunsAndKeepsTheNewest)
{
    replace_file(folder_ / "a.7.trace", "earlier");
    // Each file waits a round for its sequel, and so has two misses.
    EXPECT_EQ(fly(6, millisecond, true), 6);
    EXPECT_EQ(list_directory(folder_.path),
              (std::vector<std::string>{"a.10.trace", "a.7.trace", "a.9.trace"}));
    EXPECT_TRUE(mentions(said_, ", and 1 more; wrote "));
}

TEST_F(Flight, WithNoMissItWritesNothing)
{
    EXPECT_EQ(fly(2, second, true), 2);
    EXPECT_EQ(said_, "no deadline was missed, so nothing was written\n");
    EXPECT_TRUE(list_directory(folder_.path).empty());
}

} // namespace
} // namespace memweir::trace
