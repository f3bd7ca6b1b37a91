// SPDX-License-Identifier: GPL-2.0-only
#include "trace/record/follow.h"

#include "base/format.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "trace/format/decoder.h"
#include "trace/record/collector.h"

#include <algorithm>

namespace memweir::app {
namespace {

constexpr Nanoseconds poll_interval = 20 * millisecond;

// CSV has the time in seconds.
Sheet sheet_for(Form form)
{
    return Sheet(std::string(form == Form::csv ? "time" : "time_ns") +
                 ", pid, tid, thread, kind, name, value, file, line");
}

bool is_wanted(const Record& record, const Following& wish)
{
    const Site* site = record.site;
    return (!wish.pid || *wish.pid == static_cast<std::uint64_t>(record.pid)) &&
           (!wish.level ||
            (site != nullptr && site->kind == Site::Kind::log && site->level >= *wish.level)) &&
           (wish.names.empty() || std::ranges::count(wish.names, record.name()) > 0);
}

std::string line_of(const Record& record, Form form)
{
    const Site unknown;
    const Site& site = record.site != nullptr ? *record.site : unknown;
    const std::string time = fmt::format("{}.{:09}", record.time / second, record.time % second);
    const std::string text = record.text();
    if (form == Form::text) {
        const char* between = text.empty() ? "" : site.tag.empty() ? " " : ": ";
        return printable(fmt::format("{} {}[{}] {} {}{}{}", time, record.thread, record.tid,
                                     record.kind(), record.name(), between, text)) +
               "\n";
    }
    Sheet sheet = sheet_for(form);
    sheet.add({Cell(record.time).as(time, time), record.pid, record.tid, record.thread,
               record.kind(), record.name(), text, site.file, site.line});
    return form == Form::csv ? sheet.csv(false) : sheet.object().line();
}

struct Lines : Receiver {
    explicit Lines(const Following& wish) : following(wish), decoder(wish.binaries) {}

    void take_note(std::string_view note) override { decoder.take_note(note); }

    void take_batch(std::string_view batch) override
    {
        for (const Record& record : decoder.decode(batch)) {
            if (is_wanted(record, following)) {
                by_time.emplace(record.time, line_of(record, following.form));
            }
        }
    }

    const Following& following;
    Decoder decoder;
    std::multimap<Nanoseconds, std::string> by_time;
};

} // namespace

void follow(const Following& following)
{
    Lines lines(following);
    const bool one_file = is_regular_file(following.path);
    Collector collector(following.path);
    collector.remove_after_crash = following.remove_after_crash;
    std::string keys = following.form == Form::csv ? sheet_for(Form::csv).csv() : "";
    std::uint64_t lost = 0;
    for (bool last = following.once;;) {
        collector.poll(lines);
        std::ranges::for_each(collector.take_warnings(), following.warn);
        std::ranges::for_each(lines.decoder.take_warnings(), following.warn);
        following.print(std::exchange(keys, {}));
        if (const std::uint64_t before = std::exchange(lost, lines.decoder.lost()); lost > before) {
            following.warn(
                fmt::format("{} events were overwritten or found no ring", lost - before));
        }
        for (const auto& [time, text] : std::exchange(lines.by_time, {})) {
            following.print(text);
        }
        if (last || (one_file && !collector.any_runs())) {
            break;
        }
        try {
            pause_for(poll_interval);
        } catch (const Interrupted&) {
            last = true;
        }
    }
    lines.decoder.check_binaries();
    std::ranges::for_each(lines.decoder.take_warnings(), following.warn);
}

} // namespace memweir::app
