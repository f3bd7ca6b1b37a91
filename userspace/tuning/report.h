// SPDX-License-Identifier: GPL-2.0-only
// What every page of "verify" has, whatever it judges.
#pragma once

#include "control/dram_meter.h"
#include "measure/climate.h"
#include "output/html.h"
#include "tuning/bench.h"

namespace memweir {

struct Setup {
    BenchPlan plan;
    Settings settings; // all of them, as they were in the regulated trials
    Climate conditions;
    std::string tool_version;
    std::optional<DramUsage> dram{}; // over the regulated trials
};

// Alone, then contended, then regulated.
template <typename AnyTrial>
struct Trials {
    struct Row {
        std::string_view condition;
        const AnyTrial& trial;

        [[nodiscard]] std::string label() const
        {
            std::string text(condition);
            return trial.co_runner ? text.append(": ").append(name_of(*trial.co_runner)) : text;
        }
        // As in BarChart.
        [[nodiscard]] int colour() const
        {
            return condition == "alone" ? 0 : condition == "contended" ? 1 : 2;
        }
    };

    AnyTrial alone;
    std::vector<AnyTrial> contended;
    std::vector<AnyTrial> regulated;

    [[nodiscard]] std::vector<Row> rows() const
    {
        std::vector<Row> all = {{"alone", alone}};
        for (const AnyTrial& trial : contended) {
            all.push_back({"contended", trial});
        }
        for (const AnyTrial& trial : regulated) {
            all.push_back({"regulated", trial});
        }
        return all;
    }

    [[nodiscard]] BarChart co_runner_chart() const
    {
        BarChart chart;
        chart.axis = "all co-runners together, MiB/s";
        for (const Row& row : rows()) {
            const Rate rate = row.trial.co_runner_rate;
            if (row.trial.co_runner) {
                chart.bars.push_back(
                    {row.label(), to_mib(rate), format_rate(rate), {}, row.colour()});
            }
        }
        return chart;
    }
};

struct ReportParts {
    bool met = false;
    std::string verdict;
    std::string charts_html;
    BarChart co_runners;
    std::string figures_html;
    std::vector<std::string> not_covered; // besides what holds for any report
};

// One page that loads nothing and runs no script.
std::string report_page(const Setup& setup, const ReportParts& parts);

} // namespace memweir
