// SPDX-License-Identifier: GPL-2.0-only
#include "base/format.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "memweirctl/commands/trace_shared.h"
#include "output/table.h"
#include "trace/format/decoder.h"
#include "trace/record/collector.h"

#include <algorithm>
#include <cstdio>

namespace memweir::cli {
namespace {

constexpr Nanoseconds poll_interval = 20 * millisecond;

constexpr Option options[] = {
    elf_option,
    {"level,l", "LEVEL", "only log lines of this level or above: debug, info, warn or error"},
    {"name,tag,n", "NAMES", "only events with these names or tags, with commas between"},
    {"pid,p", "PID", "only this process"},
    {"once", "", "print what the rings hold now, and exit"},
    {"remove", "", "remove the rings of crashed programs once they are printed"},
    csv_option,
    {"json", "", "print one line of JSON for each event"},
};

unsigned parse_level(std::string_view text)
{
    const auto* found =
        std::find(std::begin(app::level_names), std::end(app::level_names), to_lower(trim(text)));
    if (found == std::end(app::level_names)) {
        throw UsageError(quote(text) + " is not a level", "use debug, info, warn or error");
    }
    return found - std::begin(app::level_names);
}

class Printer : public app::Receiver {
public:
    explicit Printer(const Arguments& arguments)
        : level_(arguments.get("level", parse_level)),
          pid_(arguments.get(
              "pid", [](std::string_view text) { return parse_count(text, 1, INT32_MAX); })),
          names_(items_of(arguments, "name")), csv_(arguments.has("csv")),
          json_(arguments.has("json")), decoder(items_of(arguments, "elf"))
    {
    }

    void take_note(std::string_view note) override { decoder.take_note(note); }

    void take_batch(std::string_view batch) override
    {
        for (const app::Record& record : decoder.decode(batch)) {
            if (wanted(record)) {
                lines_.emplace(record.time, line(record));
            }
        }
    }

    void flush()
    {
        if (csv_ && std::exchange(first_, false)) {
            print(table().csv());
        }
        if (const std::uint64_t lost = decoder.lost() - std::exchange(lost_, decoder.lost())) {
            warn(fmt::format("{} events were overwritten or found no ring", lost));
        }
        for (const auto& [time, text] : std::exchange(lines_, {})) {
            print(text);
        }
        std::fflush(stdout);
    }

private:
    static Table table()
    {
        return Table({"time", "pid", "tid", "thread", "kind", "name", "value", "file", "line"});
    }

    [[nodiscard]] bool wanted(const app::Record& record) const
    {
        const app::Site* site = record.site;
        return (!pid_ || *pid_ == static_cast<std::uint64_t>(record.pid)) &&
               (!level_ || (site != nullptr && site->kind == app::Site::Kind::log &&
                            site->level >= *level_)) &&
               (names_.empty() ||
                std::find(names_.begin(), names_.end(), record.name()) != names_.end());
    }

    [[nodiscard]] std::string line(const app::Record& record) const
    {
        const app::Site unknown;
        const app::Site& site = record.site != nullptr ? *record.site : unknown;
        const std::string time =
            fmt::format("{}.{:09}", record.time / second, record.time % second);
        const std::string text = record.text();
        if (json_) {
            Json event = Json::object();
            event.set("time_ns", record.time).set("pid", record.pid).set("tid", record.tid);
            event.set("thread", record.thread).set("kind", record.kind());
            event.set("name", record.name()).set("value", text);
            return event.set("file", site.file).set("line", site.line).line();
        }
        if (csv_) {
            Table row = table();
            row.add({time, std::to_string(record.pid), std::to_string(record.tid), record.thread,
                     std::string(record.kind()), record.name(), text, site.file,
                     std::to_string(site.line)});
            return row.csv(false);
        }
        const char* between = text.empty() ? "" : site.tag.empty() ? " " : ": ";
        return printable(fmt::format("{} {}[{}] {} {}{}{}", time, record.thread, record.tid,
                                     record.kind(), record.name(), between, text)) +
               "\n";
    }

    std::optional<unsigned> level_;
    std::optional<std::uint64_t> pid_;
    std::vector<std::string> names_;
    bool csv_;
    bool json_;
    bool first_ = true;
    std::uint64_t lost_ = 0;
    std::multimap<Nanoseconds, std::string> lines_;

public:
    app::Decoder decoder;
};

void warn_of(const std::vector<std::string>& warnings)
{
    for (const std::string& text : warnings) {
        warn(text);
    }
}

int run(const Arguments& arguments)
{
    arguments.at_most_one_of({"csv", "json"});
    Printer printer(arguments);
    const std::string path =
        arguments.operands().empty() ? app::ring_folder() : arguments.operands().front();
    const bool one_file = is_regular_file(path);
    catch_interrupts();
    app::Collector collector(path);
    collector.remove_after_crash = arguments.has("remove");
    for (bool last = arguments.has("once");;) {
        collector.poll(printer);
        warn_of(collector.take_warnings());
        warn_of(printer.decoder.take_warnings());
        printer.flush();
        if (last || (one_file && !collector.any_runs())) {
            break;
        }
        try {
            pause_for(poll_interval);
        } catch (const Interrupted&) {
            last = true;
        }
    }
    printer.decoder.check_binaries();
    warn_of(printer.decoder.take_warnings());
    return exit_done;
}

} // namespace

extern const Command trace_follow_command{
    "trace follow",
    "[RINGS]",
    "print the events of instrumented programs, live or after a crash",
    "Print what programs that use <memweir/trace.h> still have in their rings, and then each new "
    "event, until Ctrl-C. It needs neither root nor the module, and shows the programs whose "
    "rings you may read.\n\n"
    "RINGS is a folder, by default $MEMWEIR_TRACE_DIR or /dev/shm, or one file memweir-trace.* "
    "from it, which may come from another machine. A program that crashed or was killed leaves "
    "its file there.\n\n"
    "Names and formats come from the program's file. If that was stripped, or is elsewhere, give "
    "the unstripped one with --elf.",
    options,
    "memweirctl trace follow --level warn\n"
    "memweirctl trace follow --name position,error --csv > values.csv\n"
    "memweirctl trace follow --elf build/robot memweir-trace.robot.412.Xq3bTz",
    run,
};

} // namespace memweir::cli
