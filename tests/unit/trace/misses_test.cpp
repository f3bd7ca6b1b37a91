// SPDX-License-Identifier: GPL-2.0-only
#include "made.h"
#include "trace/analyse/explanation.h"

namespace memweir::trace {
namespace {

// A scope that begins and ends at the given microseconds.
class Scopes : public EventSource {
public:
    Scopes(Reader& reader, std::vector<std::int64_t> times)
        : begin_(reader.add_type(
              {{0, "step", {{"deadline_ns", 0, 8}}}, "app", "step", Kind::slice_begin})),
          end_(reader.add_type({{0, "step_end", {}}, "app", "step", Kind::slice_end})),
          times_(std::move(times))
    {
        append(deadline_, millisecond);
    }

    const Event* next() override
    {
        if (done_ == times_.size()) {
            return nullptr;
        }
        event_ = {done_ % 2 == 0 ? begin_ : end_,
                  times_[done_] * microsecond,
                  no_cpu,
                  7,
                  false,
                  0,
                  deadline_};
        done_++;
        return &event_;
    }

private:
    const EventType* begin_;
    const EventType* end_;
    std::vector<std::int64_t> times_;
    std::size_t done_ = 0;
    std::string deadline_;
    Event event_;
};

// Task 7 has had five steps of 500 us, against a deadline of 1 ms.
class Loop : public Made {
protected:
    Loop()
    {
        at(0, switches, 1, {1, 1, 0});
        for (int i = 0; i < 5; i++) {
            begin();
            end(500);
        }
    }

    void begin()
    {
        cpu_ = 0;
        start_ += 20000;
        at(start_, wakes, 0, {7, 0});
        at(start_, switches, 0, {0, 0, 7}, "loop");
        scopes_.push_back(start_);
    }

    void end(std::int64_t length, std::int64_t instructions = 1000, std::int64_t bytes = 1000)
    {
        cpu_ = 0;
        scopes_.push_back(start_ + length);
        at(start_ + length, switches, 7, {7, 1, 0});
        at(start_ + length, counts, 7, {length * microsecond, instructions, bytes});
    }

    void traffic()
    {
        cpu_ = 1;
        at(start_, switches, 0, {0, 0, 9}, "video");
        at(start_ + 1000, samples, 9, {1 << 20, 9, 0}, "video");
    }

    std::vector<Miss> misses()
    {
        read().add_source(std::make_unique<Scopes>(*reader_, scopes_));
        const auto ahead = reader_->reopen();
        ahead->add_source(std::make_unique<Scopes>(*ahead, scopes_));
        return find_misses(*reader_, {}, find_steps(*ahead, {}));
    }

    Explanation explanation()
    {
        const std::vector<Miss> all = misses();
        EXPECT_EQ(all.size(), 1U);
        return all.at(0).explanation;
    }

    std::int64_t start_ = 0;
    std::vector<std::int64_t> scopes_;
};

TEST_F(Loop, TheSameWorkAmidTrafficIsInterference)
{
    begin();
    traffic();
    end(2000);
    const Explanation said = explanation();
    EXPECT_EQ(said.cause, "memory interference");
    EXPECT_EQ(said.culprit, "video (9)");
    EXPECT_EQ(said.confidence, "high");
    EXPECT_EQ(said.cure, "memweirctl set --cpus 1 --read 83MiB/s");
}

TEST_F(Loop, MoreInstructionsAreNot)
{
    begin();
    traffic();
    end(2000, 3500);
    EXPECT_EQ(explanation().cause, "running");
}

TEST_F(Loop, NorIsALongerScanOfMemory)
{
    begin();
    traffic();
    end(2000, 1200, 4000);
    EXPECT_EQ(explanation().cause, "running");
}

TEST_F(Loop, NorAStallWhileOthersAreQuiet)
{
    begin();
    end(2000);
    const Explanation said = explanation();
    EXPECT_EQ(said.cause, "running");
    EXPECT_EQ(said.confidence, "medium");
}

TEST_F(Loop, AGroupsLimitIsNamedAndQuoted)
{
    begin();
    at(start_ + 100, task_holds, 7, {1, 1}, "/it's; b");
    at(start_ + 1600, task_releases, 7);
    end(2000);
    const Explanation said = explanation();
    EXPECT_EQ(said.culprit, "the protected write limit of cgroup /it's; b");
    EXPECT_EQ(said.cure, R"(memweirctl set --cgroup '/it'\''s; b' --protected-write max)");
}

TEST_F(Loop, ASleepNamesWhoEndedIt)
{
    begin();
    at(start_ + 100, switches, 7, {7, 1, 8}, "camera");
    at(start_ + 1600, wakes, 8, {7, 0});
    at(start_ + 1600, switches, 8, {8, 1, 7}, "loop");
    end(2000);
    const Explanation said = explanation();
    EXPECT_EQ(said.cause, "sleeping");
    EXPECT_EQ(said.culprit, "camera (8)");
}

TEST_F(Loop, WhatOutlastsTheKernelsEventsIsLeftOut)
{
    const Nanoseconds last = scopes_.back() * microsecond;
    scopes_.insert(scopes_.end(), {start_ + 20000, start_ + 23000});
    EXPECT_TRUE(misses().empty());
    EXPECT_EQ(reader_->span(), last);
}

} // namespace
} // namespace memweir::trace
