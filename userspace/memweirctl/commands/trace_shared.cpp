// SPDX-License-Identifier: GPL-2.0-only
#include "memweirctl/commands/trace_shared.h"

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
    return static_cast<std::size_t>(arguments.get("top", count_in<1, 1000000>).value_or(10));
}

trace::Filter filter_of(const Arguments& arguments)
{
    return arguments.get("where", [](std::string_view text) { return trace::Filter(text); })
        .value_or(trace::Filter());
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
    const auto parse_moment = [](std::string_view text) {
        const bool unit = trim(text).find_first_not_of("0123456789.") != text.npos;
        const Nanoseconds time =
            parse_duration(unit ? std::string(text) : std::string(trim(text)) + 's');
        return trace::ViewChoice::Moment{std::min(time, trace::latest_time), unit};
    };
    return find_view(reader,
                     {arguments.get("from", parse_moment), arguments.get("to", parse_moment),
                      arguments.text("task"), arguments.get("miss", count_in<1, INT32_MAX>),
                      step_choice(arguments, &reader), with_misses, items_of(arguments, "elf")});
}

int present(const Arguments& arguments, trace::Study& study)
{
    print(study.render(form_of(arguments), arguments.text("only")));
    show_warnings(study.reader(), arguments.text("task"));
    return exit_done;
}

void show_warnings(const trace::Reader& reader, const std::optional<std::string>& task)
{
    if (task && !reader.knows_task(ends_of(*task).first)) {
        warn("the recording has no thread called " + quote(*task));
    }
    for (const std::string& warning : reader.warnings()) {
        warn(warning);
    }
}

} // namespace memweir::cli
