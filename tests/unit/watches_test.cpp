// SPDX-License-Identifier: GPL-2.0-only
// From a file's deadlines to what the module watches, and back.
#include "base/error.h"
#include "control/deadline_status.h"

#include <gtest/gtest.h>

namespace memweir {
namespace {

Findings findings_of(const std::string& lines)
{
    return parse_configuration("version = 3\n" + lines, "f").findings;
}

TEST(Watches, AreThoseThatNameAThread)
{
    std::vector<std::string> remarks;
    const Watches watches = watches_of(
        findings_of(
            R"(deadlines = ["1ms", "a..b=2us", "a-name-of-over-15-bytes=3us", "x\ny=1us"])"),
        &remarks);
    EXPECT_EQ(format_watches(watches), "deadlines=none\n"
                                       "deadline=3000\ndeadline/first=a-name-of-over-\n"
                                       "deadline=2000\ndeadline/first=a\ndeadline/last=b\n");
    ASSERT_EQ(remarks.size(), 2U);
    EXPECT_NE(remarks[0].find("'1ms' is not watched, as it names no thread"), std::string::npos);
}

TEST(Watches, TheTighterOfTwoForOneThreadStays)
{
    const Findings findings = findings_of("deadlines = ['2ms', 'a=3ms']\nleaders = ['a', 'b']");
    const std::vector<Watched> expected{{"a", "", true, 2 * millisecond},
                                        {"b", "", true, 2 * millisecond}};
    EXPECT_EQ(watches_of(findings).deadlines, expected);
}

TEST(Watches, AFileWithTooManyStillApplies)
{
    Findings findings;
    for (int i = 0; i < 34; i++) {
        findings.deadlines.push_back({std::to_string(i), millisecond});
    }
    std::vector<std::string> remarks;
    EXPECT_EQ(watches_of(findings, &remarks).deadlines.size(), 32U);
    EXPECT_EQ(remarks.size(), 2U);
}

TEST(Watches, AreSavedAsTheyWereGiven)
{
    const Watches watches = watches_of(
        findings_of("deadlines = ['2ms', 'c..d=3ms']\nleaders = ['a', 'b']\nhelpers = 'e f'"));
    Findings saved = findings_of("deadlines = ['old=1ms']");
    note_watches(saved, watches);
    EXPECT_EQ(watches_of(saved), watches);

    Findings unwatched = findings_of("deadlines = ['1ms']");
    note_watches(unwatched, {});
    EXPECT_EQ(unwatched.deadlines.size(), 1U);
}

TEST(Watches, NamesAreChecked)
{
    EXPECT_THROW(findings_of("helpers = ['']"), Error);
    EXPECT_THROW(findings_of(R"(leaders = ["a\nb"])"), Error);
    EXPECT_THROW(parse_configuration("version = 2\nhelpers = ['a']", "f"), Error);
}

TEST(Watches, ANameStaysTextInTheMetrics)
{
    DeadlineStatus status{{"a\"b", "", false, millisecond}, "watching"};
    status.histogram = {{millisecond, 2}, {std::nullopt, 1}};
    const std::string metrics = deadline_metrics({status});
    EXPECT_NE(metrics.find(R"(memweir_steps_total{deadline="a\"b"} 0)"), std::string::npos);
    EXPECT_NE(metrics.find(R"(_bucket{deadline="a\"b",le="+Inf"} 3)"), std::string::npos);
}

} // namespace
} // namespace memweir
