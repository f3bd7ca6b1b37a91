// SPDX-License-Identifier: GPL-2.0-only
#include "trace/analyse/study.h"

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"

namespace memweir::trace {

Study& Study::add(std::unique_ptr<Analysis> analysis)
{
    analyses_.push_back(std::move(analysis));
    return *this;
}

Study& Study::add_overview(const StepChoice& choice, std::vector<Step> steps)
{
    return add(analyse_bandwidth(reader_))
        .add(analyse_timing(reader_, timeline_, top_))
        .add(analyse_memory(reader_))
        .add(count_events(reader_))
        .add(analyse_deadlines(reader_, timeline_, choice, std::move(steps)));
}

Study& Study::read(Nanoseconds until)
{
    while (const Event* event = reader_.next(until)) {
        timeline_.take(*event);
        for (const auto& analysis : analyses_) {
            analysis->take(*event, timeline_);
        }
    }
    return *this;
}

std::string Study::render(Form form, const std::optional<std::string>& only)
{
    Sheets sheets{{}, top_};
    for (const auto& analysis : analyses_) {
        analysis->report(sheets, timeline_);
    }
    std::vector<std::string> keys;
    std::erase_if(sheets.all, [&](const Sheets::Titled& sheet) {
        keys.push_back(sheet.key);
        return only && to_lower(*only) != sheet.key;
    });
    if (sheets.all.empty()) {
        throw UsageError("--only: there is no table " + quote(only.value_or("")),
                         "choose from " + join(keys, ", "));
    }
    if (form == Form::csv) {
        return sheets.all.front().csv();
    }
    if (form == Form::json) {
        Json all = Json::object();
        all.set("duration_ns", reader_.span()).set("lost_events", reader_.lost());
        Json warnings = Json::array();
        for (const std::string& warning : reader_.warnings()) {
            warnings.push(spelled(warning).json);
        }
        all.set("warnings", warnings);
        for (const Sheets::Titled& sheet : sheets.all) {
            all.set(sheet.key, sheet.json());
        }
        return all.pretty();
    }
    const std::string kernel = reader_.info("kernel") + ' ' + reader_.info("machine");
    std::string text =
        fmt::format("{}{}, {} events lost\n", format_duration(reader_.span()),
                    kernel.size() > 1 ? " on Linux " + printable(kernel) : "", reader_.lost());
    for (const Sheets::Titled& sheet : sheets.all) {
        if (!sheet.empty() || sheets.all.size() <= 2) {
            text += '\n' + printable(sheet.title) + '\n' + sheet.text();
            text += sheet.left_out() > 0 ? fmt::format("and {} more: see --top\n", sheet.left_out())
                                         : "";
        }
    }
    return text;
}

} // namespace memweir::trace
