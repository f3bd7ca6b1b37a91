// SPDX-License-Identifier: GPL-2.0-only
#include "memweirctl/commands/trace_shared.h"

#include "base/format.h"
#include "base/text.h"
#include "trace/record/recording.h"

namespace memweir::cli {

std::unique_ptr<trace::Reader> open_recording(const Arguments& arguments, const std::string& path)
{
    auto reader = std::make_unique<trace::Reader>(path);
    app::attach(*reader, items_of(arguments, "elf"));
    return reader;
}

std::vector<std::string> items_of(const Arguments& arguments, std::string_view option)
{
    std::vector<std::string> items;
    if (const auto text = arguments.text(option)) {
        for (const std::string_view item : split(*text, ',')) {
            items.emplace_back(trim(item));
        }
    }
    return items;
}

Nanoseconds parse_length(std::string_view text)
{
    const Nanoseconds length = parse_duration(text);
    if (length <= 0 || length > trace::latest_time) {
        throw UsageError(quote(text) + " is out of range", "give a time above zero");
    }
    return length;
}

std::size_t top_of(const Arguments& arguments)
{
    const auto parse = [](std::string_view text) { return parse_count(text, 1, 1000000); };
    return static_cast<std::size_t>(arguments.get("top", parse).value_or(10));
}

trace::Conditions conditions_of(const Arguments& arguments)
{
    return arguments.get("where", [](std::string_view text) { return trace::Conditions(text); })
        .value_or(trace::Conditions());
}

void present(const Arguments& arguments, const trace::Reader& reader, trace::Timeline& timeline,
             const trace::Analyses& analyses)
{
    trace::Sheets sheets;
    sheets.top = top_of(arguments);
    for (const auto& analysis : analyses) {
        analysis->report(sheets, timeline);
    }
    const auto only = arguments.text("only");
    std::vector<std::string> keys;
    std::vector<const trace::Sheet*> chosen;
    for (const trace::Sheet& sheet : sheets.all) {
        keys.push_back(sheet.key());
        if (!only || to_lower(*only) == sheet.key()) {
            chosen.push_back(&sheet);
        }
    }
    if (chosen.empty()) {
        throw UsageError("--only: there is no table " + quote(only.value_or("")),
                         "choose from " + join(keys, ", "));
    }
    if (arguments.has("csv")) {
        print(chosen.front()->csv());
    } else if (arguments.has("json")) {
        Json all = Json::object();
        all.set("duration_ns", reader.span()).set("lost_events", reader.lost());
        all.set("warnings", reader.warnings());
        for (const trace::Sheet* sheet : chosen) {
            all.set(sheet->key(), sheet->json());
        }
        print(all.pretty());
    } else {
        const std::string kernel = reader.info("kernel") + ' ' + reader.info("machine");
        print(fmt::format("{}{}, {} events lost\n", format_duration(reader.span()),
                          kernel.size() > 1 ? " on Linux " + printable(kernel) : "",
                          reader.lost()));
        for (const trace::Sheet* sheet : chosen) {
            if (!sheet->empty() || chosen.size() <= 2) {
                print('\n' + sheet->text());
            }
        }
    }
    show_warnings(reader);
}

void show_warnings(const trace::Reader& reader)
{
    for (const std::string& warning : reader.warnings()) {
        warn(warning);
    }
}

} // namespace memweir::cli
