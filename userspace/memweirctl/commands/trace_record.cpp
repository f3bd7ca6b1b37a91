// SPDX-License-Identifier: GPL-2.0-only
// The trace commands that capture.
#include "base/format.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/text.h"
#include "memweirctl/commands/trace_shared.h"
#include "trace/export/export.h"
#include "trace/record/kernel.h"
#include "trace/record/recording.h"
#include "trace/serve/server.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <sys/mman.h>
#include <unistd.h>

namespace memweir::cli {
namespace {

using namespace trace;

constexpr Option events_option{"events,e", "LIST",
                               "record these instead of samples,holds,sched,irq,timers,app"};
constexpr Option add_option{"add,a", "LIST",
                            "record these too: syscalls, locks, memory or SYSTEM:EVENT"};
constexpr Option probe_option{"probe,p", "LIST",
                              "record calls of these: FUNCTION in the kernel, or PROGRAM:FUNCTION"};
constexpr Option args_option{"args", "N", "arguments to collect of each call (default 3)"};
constexpr Option buffer_option{"buffer", "SIZE", "the kernel's buffer for each CPU (default 4M)"};
constexpr Option duration_option{"duration,d", "TIME", "stop after this long"};

volatile std::sig_atomic_t signals_counted;

extern "C" void count_signal(int /*number*/)
{
    signals_counted = signals_counted + 1;
}

Nanoseconds parse_length(std::string_view text)
{
    const Nanoseconds length = parse_duration(text);
    if (length <= 0 || length > latest_time) {
        throw UsageError(quote(text) + " is out of range", "give a time above zero");
    }
    return length;
}

KernelChoice kernel_choice(const Arguments& arguments)
{
    KernelChoice choice;
    choice.warn = warn;
    if (arguments.has("events")) {
        choice.events = items_of(arguments, "events");
        std::erase(choice.events, "none");
    }
    for (const std::string& name : items_of(arguments, "add")) {
        choice.events.push_back(name);
    }
    std::erase(choice.events, "app");
    std::for_each(choice.events.begin(), choice.events.end(), check_event_name);
    choice.probes = items_of(arguments, "probe");
    std::vector<std::string> names;
    for (const std::string& probe : choice.probes) {
        if (std::count(names.begin(), names.end(), probe_name(probe)) > 0) {
            throw UsageError("--probe: two functions are called " + quote(probe_name(probe)));
        }
        names.push_back(probe_name(probe));
    }
    const auto parse_arguments = [](std::string_view text) { return parse_count(text, 0, 6); };
    choice.arguments =
        static_cast<unsigned>(arguments.get("args", parse_arguments).value_or(choice.arguments));
    choice.buffer = arguments.get("buffer", parse_size).value_or(choice.buffer);
    if (choice.buffer < 8 * KiB || choice.buffer > GiB) {
        throw UsageError("--buffer must be from 8K to 1G");
    }
    return choice;
}

bool wants_applications(const Arguments& arguments)
{
    const auto lists_them = [&](std::string_view option) {
        const std::vector<std::string> names = items_of(arguments, option);
        return std::count(names.begin(), names.end(), "app") > 0;
    };
    return !arguments.has("events") || lists_them("events") || lists_them("add");
}

Plan make_plan(const Arguments& arguments)
{
    const KernelChoice choice = kernel_choice(arguments);
    Plan plan;
    plan.duration = arguments.get("duration", parse_length);
    if (!choice.events.empty() || !choice.probes.empty()) {
        plan.sources.push_back(capture_kernel(choice));
    }
    if (wants_applications(arguments)) {
        plan.sources.push_back(app::make_source());
    }
    if (plan.sources.empty()) {
        throw UsageError("there is nothing to record");
    }
    return plan;
}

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
        return !moment && signals_counted == 0;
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

// So that a command that cannot be run does not cost the last recording.
class LateFile : public Sink {
public:
    explicit LateFile(std::string path) : path_(std::move(path)) {}

    void write(Chunk type, std::string_view payload) override
    {
        (file_ ? *file_ : early_).write(type, payload);
    }

    void flush()
    {
        if (!output_) {
            output_ = std::make_unique<Output>(path_);
            file_ = std::make_unique<FileSink>(*output_);
            output_->buffer = std::move(kept_.buffer);
        }
        output_->flush();
    }

private:
    std::string path_;
    Output kept_;
    FileSink early_{kept_};
    std::unique_ptr<Output> output_;
    std::unique_ptr<FileSink> file_;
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
    if (path != "-" && access(path.c_str(), W_OK) != 0) {
        check_replaceable(path);
    }
    catch_interrupts();
    std::signal(SIGUSR1, count_signal);
    Plan plan = make_plan(arguments);
    plan.command = arguments.operands();
    plan.command_output_to_stderr = path == "-";

    LateFile file(path);
    FlightSink flight(last.value_or(0));
    Watch watch(flight, threshold, arguments.text("task"));
    bool told = !plan.command.empty() || plan.duration;
    Nanoseconds end = 0;
    plan.go_on = [&](Nanoseconds complete) {
        if (!std::exchange(told, true)) {
            remark(fmt::format("recording until Ctrl-C, or kill -USR1 {}", getpid()));
        }
        if (!last) {
            file.flush();
        }
        end = complete;
        return watch.go_on(complete);
    };
    const auto status = record(plan, last ? static_cast<Sink&>(watch) : file);
    file.flush();
    if (last) {
        flight.dump(file, watch.moment.value_or(end));
        file.flush();
    }
    if (path != "-") {
        remark(fmt::format("wrote {}; see 'memweirctl trace report'", quote(path)));
    }
    return status.value_or(exit_done);
}

constexpr Option calls_options[] = {
    {"sort,s", "KEY", "rank by wall (default), cpu, held or calls, or by wall-per-call and so on"},
    {"where", "CONDITIONS", "count only such calls, as in 'arg3>=4096,ret>0'"},
    top_option,
    duration_option,
    args_option,
    buffer_option,
    only_option,
    json_option,
    csv_option,
};

// Ctrl-C reports and goes on; a second one within two seconds ends it.
void follow_calls(const Arguments& arguments, const CallQuery& query)
{
    KernelChoice choice = kernel_choice(arguments);
    choice.events = {"holds", "sched"};
    choice.probes = {arguments.operands()[0]};
    Plan plan;
    plan.duration = arguments.get("duration", parse_length);
    catch_interrupts();
    std::signal(SIGINT, count_signal);
    plan.sources.push_back(capture_kernel(choice));

    Reader reader;
    Timeline timeline;
    Analyses analyses;
    int signals_seen = 0;
    Nanoseconds reported = -latest_time;
    plan.go_on = [&](Nanoseconds complete) {
        if (analyses.empty()) {
            analyses.push_back(analyse_calls(reader, query));
            remark("tracing; Ctrl-C reports, and twice ends");
        }
        analyse(reader, timeline, analyses, complete);
        const int signals = signals_counted;
        const int fresh = signals - std::exchange(signals_seen, signals);
        if (fresh > 1 || (fresh == 1 && now() - reported < 2 * second)) {
            return false;
        }
        if (fresh == 1) {
            present(arguments, reader, timeline, analyses);
            reported = now();
        }
        return true;
    };
    record(plan, reader);
    if (analyses.empty()) {
        analyses.push_back(analyse_calls(reader, query));
    }
    analyse(reader, timeline, analyses);
    present(arguments, reader, timeline, analyses);
}

int run_calls(const Arguments& arguments)
{
    const CallQuery query{probe_name(arguments.operands()[0]), conditions_of(arguments),
                          to_lower(arguments.text("sort").value_or("wall")), top_of(arguments)};
    const auto keys = split("calls wall cpu held wall-per-call cpu-per-call held-per-call", ' ');
    if (std::count(keys.begin(), keys.end(), query.sort) == 0) {
        throw UsageError(
            "--sort: there is no key " + quote(query.sort),
            "choose calls, wall, cpu, held, wall-per-call, cpu-per-call or held-per-call");
    }
    if (arguments.operands().size() == 1) {
        follow_calls(arguments, query);
        return exit_done;
    }
    if (arguments.has("duration") || arguments.has("args") || arguments.has("buffer")) {
        throw UsageError("--duration, --args and --buffer are for tracing live, without FILE");
    }
    const auto reader = open_recording(arguments, arguments.operands()[1]);
    Timeline timeline;
    Analyses analyses;
    analyses.push_back(analyse_calls(*reader, query));
    analyse(*reader, timeline, analyses);
    present(arguments, *reader, timeline, analyses);
    return exit_done;
}

constexpr Option serve_options[] = {
    elf_option,
    {"listen", "ADDRESS", "listen there instead of on 127.0.0.1"},
    {"port", "N", "default 8417; 0 takes a free one"},
    {"token", "", "ask for a token on loopback too, which keeps out this machine's other users"},
    {"ui", "URL", "where Perfetto is (default https://ui.perfetto.dev)"},
    events_option,
    add_option,
    probe_option,
    args_option,
    buffer_option,
};

int run_serve(const Arguments& arguments)
{
    const auto parse_port = [](std::string_view text) { return parse_count(text, 0, 65535); };
    Site site;
    site.ui = arguments.text("ui").value_or("https://ui.perfetto.dev");
    site.with_token = arguments.has("token");
    if (!site.ui.starts_with("http://") && !site.ui.starts_with("https://")) {
        throw UsageError("--ui: " + quote(site.ui) + " is no http or https address");
    }
    catch_interrupts();
    // What is wrong shows now, not at the first click.
    const bool live = arguments.operands().empty();
    const UniqueFd memory(memfd_create("recording", MFD_CLOEXEC));
    const std::string path =
        live ? fmt::format("/proc/self/fd/{}", memory.get()) : arguments.operands()[0];
    if (live) {
        make_plan(arguments);
    } else {
        open_recording(arguments, path);
    }
    site.recording = [&] { return read_file(path, 2 * FlightSink::most_bytes); };
    site.capture = [&](Nanoseconds length) {
        if (live) {
            Plan plan = make_plan(arguments);
            plan.duration = length;
            plan.go_on = [&](Nanoseconds /*complete*/) {
                return lseek(memory.get(), 0, SEEK_END) <
                       static_cast<off_t>(FlightSink::most_bytes);
            };
            Output output(path);
            FileSink file(output);
            record(plan, file);
            output.flush();
        }
        const auto reader = open_recording(arguments, path);
        Output trace;
        export_perfetto(*reader, trace);
        show_warnings(*reader);
        return std::move(trace.buffer);
    };
    site.announce = [](const std::string& url) { print(url + '\n'); };
    serve(arguments.text("listen").value_or("127.0.0.1"),
          static_cast<unsigned>(arguments.get("port", parse_port).value_or(8417)), site);
    return exit_done;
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

extern const Command trace_calls_command{
    "trace calls",
    "FUNCTION [FILE]",
    "time the calls of a function, for each program",
    "For each program, count the calls of FUNCTION and split their wall time into time on the CPU "
    "and time held by memweir; then list the longest single calls with their arguments and "
    "results. FUNCTION is the kernel's, or PROGRAM:FUNCTION.\n\n"
    "FILE is a recording made with --probe. Without it the calls are traced live, which needs "
    "root: Ctrl-C prints a report and goes on, and a second one within two seconds ends it.",
    calls_options,
    "memweirctl trace calls vfs_read --where 'arg3>=4096' --sort held\n"
    "memweirctl trace calls ./control-loop:step --duration 10s\n"
    "memweirctl trace calls step memweir.trace",
    run_calls,
};

extern const Command trace_serve_command{
    "trace serve",
    "[FILE]",
    "serve a page that captures a trace and opens it in Perfetto",
    "Print the address of a page with a capture button. The browser saves the trace, or hands it "
    "to Perfetto's UI. With FILE, the button fetches that recording, which needs no root.\n\n"
    "On any address but loopback, requests need the token that is part of the printed address. "
    "Requests from other origins, or for other Host names, are refused. Nothing is encrypted: "
    "across a network that you do not trust, forward the port with ssh.",
    serve_options,
    "memweirctl trace serve\n"
    "memweirctl trace serve --listen 192.168.1.20 --add memory",
    run_serve,
};

} // namespace memweir::cli
