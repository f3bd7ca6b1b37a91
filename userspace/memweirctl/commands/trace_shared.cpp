// SPDX-License-Identifier: GPL-2.0-only
#include "memweirctl/commands/trace_shared.h"

#include "base/format.h"
#include "base/text.h"
#include "trace/format/applications.h"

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

trace::StepChoice step_choice(const Arguments& arguments, const trace::Reader* recording)
{
    trace::StepChoice choice{std::nullopt, arguments.text("task")};
    choice.deadline = arguments.get("deadline", [&](std::string_view text) {
        const std::size_t sign = text.rfind('=');
        if (sign != text.npos && std::exchange(choice.task, trim(text.substr(0, sign)))) {
            throw UsageError("it names a thread, and so does --task");
        }
        return parse_length(text.substr(sign + 1));
    });
    if (!choice.deadline && recording != nullptr && recording->moment("deadline") > 0) {
        choice.deadline = recording->moment("deadline");
        if (!choice.task && !recording->info("task").empty()) {
            choice.task = recording->info("task");
        }
    }
    return choice;
}

trace::View view_of(const Arguments& arguments, const trace::Reader& reader, bool with_misses)
{
    arguments.at_most_one_of({"miss", "from"});
    arguments.at_most_one_of({"miss", "to"});
    const auto reopen = [&] {
        auto again = reader.reopen();
        app::attach(*again, items_of(arguments, "elf"));
        return again;
    };
    const auto parse_moment = [&](std::string_view text) {
        if (trim(text).find_first_not_of("0123456789.") == text.npos) {
            return std::min(parse_duration(std::string(trim(text)) + 's'), trace::latest_time);
        }
        const auto again = reopen();
        again->next();
        return again->first_time() + std::min(parse_duration(text), trace::latest_time);
    };
    const auto number = arguments.get(
        "miss", [](std::string_view text) { return parse_count(text, 1, INT32_MAX); });
    const trace::StepChoice choice = step_choice(arguments, &reader);
    trace::View view;
    view.from = arguments.get("from", parse_moment).value_or(view.from);
    view.to = arguments.get("to", parse_moment).value_or(view.to);
    if (view.from > view.to) {
        throw UsageError("--from is later than --to");
    }
    if (number || (with_misses && (choice.deadline || reader.has(trace::Kind::slice_begin)))) {
        view.misses = trace::find_misses(*reopen(), choice);
    }
    if (!number) {
        view.task = arguments.text("task");
        return view;
    }
    for (const trace::Miss& miss : view.misses) {
        if (static_cast<std::uint64_t>(miss.number) == *number) {
            const Nanoseconds margin = std::max(miss.step.deadline, millisecond);
            view.from = miss.step.begin - margin;
            view.to = miss.step.end + margin;
            return view;
        }
    }
    throw UsageError(fmt::format("--miss: the recording has {} misses", view.misses.size()),
                     "'memweirctl trace report --only misses' lists them");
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
    show_warnings(reader, arguments.text("task"));
}

void show_warnings(const trace::Reader& reader, const std::optional<std::string>& task)
{
    if (task && !reader.knows_task(*task)) {
        warn("the recording has no thread called " + quote(*task));
    }
    for (const std::string& warning : reader.warnings()) {
        warn(warning);
    }
}

} // namespace memweir::cli
