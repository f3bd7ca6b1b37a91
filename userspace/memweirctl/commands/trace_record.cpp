// SPDX-License-Identifier: GPL-2.0-only
#include "base/format.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/text.h"
#include "memweirctl/commands/trace_capture.h"
#include "trace/record/watch.h"

#include <algorithm>
#include <csignal>
#include <deque>
#include <unistd.h>

namespace memweir::cli {
namespace {

using namespace trace;

constexpr Nanoseconds longest_sequel = 100 * millisecond;

constexpr Option record_options[] = {
    {"output,o", "FILE", "write there (default memweir.trace); - is standard output"},
    duration_option,
    events_option,
    add_option,
    probe_option,
    args_option,
    buffer_option,
    {"last", "TIME", "be a flight recorder: keep only this much, in memory, until it stops"},
    {"on-miss", "", "with --last, write a numbered file at each missed deadline, and go on"},
    {"keep", "N", "with --on-miss, keep the newest N files (default 10)"},
    {"threshold", "TIME",
     "with --last, stop when a woken task waits longer than this; with --on-miss, that is a miss "
     "too"},
    deadline_option,
    {"task", "NAME", "watch only this thread, by name or id"},
};

// Writes robot.1.trace, robot.2.trace and so on for robot.trace.
class Saver {
public:
    Saver(const std::string& path, std::size_t keep) : keep_(keep)
    {
        check_replaceable(path);
        const std::size_t name = path.rfind('/') + 1;
        const std::size_t dot = path.rfind('.');
        stem_ = path.substr(0, dot != path.npos && dot > name ? dot : path.npos);
        extension_ = path.substr(stem_.size());
        stem_ += '.';
        // An earlier run's files stay.
        for (const std::string& other : list_directory(path.substr(0, name) + '.')) {
            if (other.starts_with(stem_.substr(name))) {
                const auto number =
                    to_unsigned(split(std::string_view(other).substr(stem_.size() - name), '.')[0]);
                number_ = std::max(number_, number.value_or(0));
            }
        }
    }

    void save(const FlightSink& flight, const std::vector<Incident>& incidents)
    {
        const auto first = std::min_element(
            incidents.begin(), incidents.end(),
            [](const auto& one, const auto& other) { return one.time < other.time; });
        const std::string path = fmt::format("{}{}{}", stem_, ++number_, extension_);
        Output output(path);
        FileSink file(output);
        flight.dump(file, first->time);
        output.commit();
        remark(fmt::format("{}{}; wrote {}", first->what,
                           incidents.size() > 1 ? fmt::format(", and {} more", incidents.size() - 1)
                                                : "",
                           quote(path)));
        written_.push_back(path);
        if (written_.size() > keep_) {
            unlink(written_.front().c_str());
            written_.pop_front();
        }
    }

    [[nodiscard]] bool any() const { return !written_.empty(); }

private:
    std::size_t keep_;
    std::string stem_;
    std::string extension_;
    std::uint64_t number_ = 0;
    std::deque<std::string> written_;
};

Triggers triggers_of(const Arguments& arguments)
{
    Triggers triggers{arguments.get("threshold", parse_length), arguments.has("on-miss"),
                      step_choice(arguments)};
    const auto events = kernel_choice(arguments).events;
    if ((triggers.threshold || triggers.misses) && !arguments.has("last")) {
        throw UsageError("--threshold and --on-miss need --last", "add --last 1s");
    }
    if (triggers.steps.task && !triggers.threshold && !triggers.misses &&
        !triggers.steps.deadline) {
        throw UsageError("--task needs --threshold, --on-miss or --deadline");
    }
    if (arguments.has("keep") && !triggers.misses) {
        throw UsageError("--keep needs --on-miss");
    }
    if ((triggers.threshold || triggers.steps.deadline) &&
        std::count(events.begin(), events.end(), "sched") == 0) {
        throw UsageError("--threshold and --deadline need the sched events", "add --add sched");
    }
    if (triggers.misses && !triggers.threshold && !triggers.steps.deadline &&
        !wants_applications(arguments)) {
        throw UsageError("--on-miss has no deadline to watch", "add --deadline, or --add app");
    }
    return triggers;
}

int run_record(const Arguments& arguments)
{
    const std::string path = arguments.text("output").value_or("memweir.trace");
    const auto last = arguments.get("last", parse_length);
    const auto keep =
        arguments.get("keep", [](std::string_view text) { return parse_count(text, 1, 100000); });
    const Triggers triggers = triggers_of(arguments);
    if (path == "-" && (triggers.misses || isatty(STDOUT_FILENO) != 0)) {
        throw UsageError(triggers.misses
                             ? "--on-miss writes a file for each miss"
                             : "a recording is binary, and standard output is a terminal",
                         "use -o FILE");
    }
    catch_interrupts();
    count_signals(SIGUSR1);
    Plan plan = make_plan(arguments);
    plan.command = arguments.operands();
    plan.command_output_to_stderr = path == "-";

    std::optional<Saver> saver;
    std::optional<Output> output;
    std::optional<FileSink> file;
    if (triggers.misses) {
        saver.emplace(path, static_cast<std::size_t>(keep.value_or(10)));
    } else {
        file.emplace(output.emplace(path));
    }
    FlightSink flight(last.value_or(0));
    Watch watch(file && !last ? static_cast<Sink&>(*file) : flight, triggers);
    // So that the file is read as it was watched.
    if (triggers.steps.deadline) {
        watch.write_texts(Chunk::info, {"deadline", std::to_string(*triggers.steps.deadline)});
        watch.write_texts(Chunk::info, {"task", triggers.steps.task.value_or("")});
    }

    bool told = !plan.command.empty() || plan.duration;
    bool task_checked = !triggers.steps.task;
    const auto check_task = [&] {
        if (!std::exchange(task_checked, true) && !watch.knows_task(*triggers.steps.task)) {
            warn(fmt::format("no thread is called {} so far; 'ps -eLo tid,comm' lists the names",
                             quote(*triggers.steps.task)));
        }
    };
    const Nanoseconds start = now();
    Nanoseconds end = 0;
    Nanoseconds save_at = 0;
    std::vector<Incident> incidents;
    const auto look = [&](Nanoseconds complete) {
        // What follows a miss shows how it ended.
        save_at = incidents.empty() ? complete + std::min(last.value_or(0) / 10, longest_sequel)
                                    : save_at;
        const std::vector<Incident> fresh = watch.look(end = complete);
        incidents.insert(incidents.end(), fresh.begin(), fresh.end());
    };
    plan.go_on = [&](Nanoseconds complete) {
        if (!std::exchange(told, true)) {
            remark(fmt::format("recording until Ctrl-C, or kill -USR1 {}", getpid()));
        }
        if (output && !last) {
            output->flush();
        }
        look(complete);
        if (complete > start + second) {
            check_task();
        }
        if (saver && !incidents.empty() && complete >= save_at) {
            watch.write_texts(Chunk::info, {"until", std::to_string(complete)});
            for (const auto& source : plan.sources) {
                source->finish(watch);
            }
            saver->save(flight, std::exchange(incidents, {}));
        }
        return (saver || incidents.empty()) && signals_counted() == 0;
    };
    const auto status = record(plan, watch);
    check_task();
    if (saver) {
        look(watch.end());
        if (!incidents.empty()) {
            saver->save(flight, incidents);
        } else if (!saver->any()) {
            remark("no deadline was missed, so nothing was written");
        }
    } else if (file && output) {
        if (!incidents.empty()) {
            remark(incidents.front().what);
        }
        if (last) {
            flight.dump(*file, incidents.empty() ? end : incidents.front().time);
        }
        output->commit();
        if (path != "-") {
            remark(fmt::format("wrote {}; see 'memweirctl trace report'", quote(path)));
        }
    }
    return status.value_or(exit_done);
}

} // namespace

extern const Command trace_record_command{
    "trace record",
    "[--] [COMMAND]...",
    "record bandwidth, holds, scheduling and interrupts",
    "Record the whole system until COMMAND ends, --duration is over, or Ctrl-C or SIGUSR1 comes. "
    "A COMMAND that still runs then is ended; otherwise the exit status is COMMAND's. It needs "
    "root, except with --events app, for instrumented programs alone. Without the module there are "
    "no samples and no holds, and the rest works.\n\n"
    "With --last and --on-miss it waits for missed deadlines: those of MEMWEIR_SCOPE_DEADLINE, and "
    "that of --deadline. For each it saves the time before it and a little after, as "
    "memweir.1.trace, memweir.2.trace and so on. A step that never ends or never gets to run "
    "counts too.\n\n"
    "It uses a tracefs instance of its own, and has the module sample on all CPUs meanwhile. It "
    "undoes both at the end; if it is killed, the next run does.",
    record_options,
    "memweirctl trace record -- ./control-loop\n"
    "ssh root@board memweirctl trace record -d 5s -o - >board.trace\n"
    "memweirctl trace record --last 1s --on-miss --keep 5\n"
    "memweirctl trace record --last 2s --threshold 500us --task control-loop",
    run_record,
};

} // namespace memweir::cli
