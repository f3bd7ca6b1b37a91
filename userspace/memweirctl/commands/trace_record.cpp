// SPDX-License-Identifier: GPL-2.0-only
#include "base/format.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "memweirctl/commands/trace_capture.h"

#include <algorithm>
#include <csignal>
#include <unistd.h>

namespace memweir::cli {
namespace {

using namespace trace;

// A flight recorder that watches for a late task.
class Watch : public Sink {
public:
    Watch(Sink& flight, std::optional<Nanoseconds> threshold, std::optional<std::string> task)
        : flight_(flight), watching_(threshold.has_value())
    {
        timeline_.on_wakeup = [this, threshold, task = std::move(task)](const Wakeup& wakeup) {
            const std::string& name = reader_.task_name(wakeup.tid);
            const bool chosen =
                task ? name == task->substr(0, 15) || std::to_string(wakeup.tid) == *task
                     : wakeup.tid != getpid();
            if (chosen && wakeup.latency > threshold && !moment) {
                moment = wakeup.start + wakeup.latency;
                remark(fmt::format("{} waited {} for CPU {}", quote(name),
                                   format_duration(wakeup.latency), wakeup.cpu));
            }
        };
    }

    void write(Chunk type, std::string_view payload) override
    {
        flight_.write(type, payload);
        if (watching_) {
            reader_.write(type, payload);
        }
    }

    bool go_on(Nanoseconds complete)
    {
        analyse(reader_, timeline_, {}, complete);
        return !moment && signals_counted() == 0;
    }

    std::optional<Nanoseconds> moment;

private:
    Sink& flight_;
    bool watching_;
    Reader reader_;
    Timeline timeline_;
};

constexpr Option record_options[] = {
    {"output,o", "FILE", "write there (default memweir.trace); - is standard output"},
    duration_option,
    events_option,
    add_option,
    probe_option,
    args_option,
    buffer_option,
    {"last", "TIME", "be a flight recorder: keep only this much, in memory, until it stops"},
    {"threshold", "TIME", "with --last, stop when a woken task waits longer than this"},
    {"task", "NAME", "with --threshold, watch only this task, by name or id"},
};

int run_record(const Arguments& arguments)
{
    const std::string path = arguments.text("output").value_or("memweir.trace");
    const auto last = arguments.get("last", parse_length);
    const auto threshold = arguments.get("threshold", parse_length);
    if ((threshold && !last) || (arguments.has("task") && !threshold)) {
        throw UsageError("--task needs --threshold, and --threshold needs --last");
    }
    if (const auto events = kernel_choice(arguments).events;
        threshold && std::count(events.begin(), events.end(), "sched") == 0) {
        throw UsageError("--threshold needs the sched events");
    }
    if (path == "-" && isatty(STDOUT_FILENO) != 0) {
        throw UsageError("a recording is binary, and standard output is a terminal", "use -o FILE");
    }
    catch_interrupts();
    count_signals(SIGUSR1);
    Plan plan = make_plan(arguments);
    plan.command = arguments.operands();
    plan.command_output_to_stderr = path == "-";

    Output output(path);
    FileSink file(output);
    FlightSink flight(last.value_or(0));
    Watch watch(flight, threshold, arguments.text("task"));
    bool told = !plan.command.empty() || plan.duration;
    Nanoseconds end = 0;
    plan.go_on = [&](Nanoseconds complete) {
        if (!std::exchange(told, true)) {
            remark(fmt::format("recording until Ctrl-C, or kill -USR1 {}", getpid()));
        }
        if (!last) {
            output.flush();
        }
        end = complete;
        return watch.go_on(complete);
    };
    const auto status = record(plan, last ? static_cast<Sink&>(watch) : file);
    if (last) {
        flight.dump(file, watch.moment.value_or(end));
    }
    output.commit();
    if (path != "-") {
        remark(fmt::format("wrote {}; see 'memweirctl trace report'", quote(path)));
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
    "It uses a tracefs instance of its own, and has the module sample on all CPUs meanwhile. It "
    "undoes both at the end; if it is killed, the next run does.",
    record_options,
    "memweirctl trace record -- ./control-loop\n"
    "ssh root@board memweirctl trace record -d 5s -o - >board.trace\n"
    "memweirctl trace record --last 2s --threshold 500us --task control-loop",
    run_record,
};

} // namespace memweir::cli
