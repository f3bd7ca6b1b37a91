// SPDX-License-Identifier: GPL-2.0-only
#include "output/sheet.h"

#include "base/text.h"

#include <gtest/gtest.h>

namespace memweir {
namespace {

Sheet two_cores()
{
    Sheet sheet;
    for (const unsigned cpu : {1, 2}) {
        sheet.row()
            .put("cpu:>CPU", cpu)
            .put(":NOTE", "<a>")
            .put("~size", size_cell(cpu * KiB))
            .put("on", cpu == 1, {"on", "Whether."});
        for (const char* part : {"read", "write"}) {
            sheet.part(part).put("limit", rate_cell(cpu == 1 ? MiB : unlimited),
                                 {"limit_total", "How much."});
        }
    }
    return sheet;
}

TEST(Sheet, EachFormatTakesItsOwnColumns)
{
    const Sheet sheet = two_cores();
    EXPECT_EQ(sheet.text(), "CPU  NOTE\n  1  <a>\n  2  <a>\n");
    EXPECT_EQ(sheet.csv(), "cpu,on,read_limit,write_limit\n1,1,1048576,1048576\n2,0,,\n");
    EXPECT_EQ(sheet.object(1).text(),
              R"({"cpu":2,"on":false,"read":{"limit":null},"write":{"limit":null}})");
    EXPECT_EQ(sheet.html(), "<table>\n<tr><th class='right'>CPU</th><th>NOTE</th></tr>\n"
                            "<tr><td class='right'>1</td><td>&#60;a&#62;</td></tr>\n"
                            "<tr><td class='right'>2</td><td>&#60;a&#62;</td></tr>\n</table>\n");
}

TEST(Sheet, TheSeriesOfAMetricStandTogether)
{
    EXPECT_EQ(two_cores().metrics("m_", "cpu", "way"), R"(# HELP m_on Whether.
# TYPE m_on gauge
m_on{cpu="1"} 1
m_on{cpu="2"} 0
# HELP m_limit_total How much.
# TYPE m_limit_total counter
m_limit_total{cpu="1",way="read"} 1048576
m_limit_total{cpu="1",way="write"} 1048576
m_limit_total{cpu="2",way="read"} +Inf
m_limit_total{cpu="2",way="write"} +Inf
)");
}

TEST(Sheet, RowsAreRankedAndColumnsSelected)
{
    Sheet sheet = two_cores();
    sheet.keep_top("size", 1);
    EXPECT_EQ(sheet.left_out(), 1U);
    EXPECT_EQ(sheet.select("write_limit:>LIMIT, other:O, size:SIZE").text(),
              "LIMIT  O  SIZE\n  max     2 KiB\n");
}

TEST(Sheet, OutsideTextStaysText)
{
    Sheet sheet("name:NAME, n:>N, why:+");
    sheet.add({"=a,\"b\"", -1.5, "\x1b"});
    sheet.add({"\u00e9\n"});
    EXPECT_EQ(sheet.text(), "NAME       N\n=a,\"b\"  -1.5\n    \\x1b\n\u00e9\\x0a\n");
    EXPECT_EQ(sheet.csv(), "name,n,why\n\"'=a,\"\"b\"\"\",-1.5,\\x1b\n\u00e9\\x0a,,\n");
    EXPECT_EQ(sheet.object(1).text(), "{\"name\":\"\u00e9\\\\x0a\"}");
}

TEST(Sheet, DifferentNamesGiveDifferentSeries)
{
    Sheet sheet;
    for (const char* name : {"/\xff", R"(/\xff)", R"(/a\x2db)"}) {
        sheet.row().put("", name).put("", 1, {"n", "One."});
    }
    EXPECT_EQ(sheet.metrics("", "cgroup"), R"(# HELP n One.
# TYPE n gauge
n{cgroup="/\\xff"} 1
n{cgroup="/\\x5cxff"} 1
n{cgroup="/a\\x2db"} 1
)");
}

TEST(Sheet, EverySpellingCanBeReadBack)
{
    const std::string pieces[] = {"",   "\\", "x", "\\x",  "5c", "ff",
                                  "FF", "2d", "0", "\xff", "\n", "\u00e9"};
    constexpr std::size_t count = std::size(pieces);
    for (std::size_t number = 0; number < count * count * count * count; number++) {
        std::string text;
        for (std::size_t rest = number; rest > 0; rest /= count) {
            text += pieces[rest % count];
        }
        ASSERT_EQ(spelled(printable(text)).exact, text);
    }
}

} // namespace
} // namespace memweir
