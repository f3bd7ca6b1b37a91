// SPDX-License-Identifier: GPL-2.0-only
#include "tuning/bench.h"

#include "base/cpuset.h"
#include "base/format.h"
#include "base/interrupt.h"
#include "base/process.h"
#include "base/text.h"
#include "control/advice.h"
#include "control/module.h"
#include "control/status.h"
#include "control/transaction.h"
#include "measure/load.h"

#include <algorithm>
#include <fcntl.h>
#include <unistd.h>

namespace memweir {
namespace {

constexpr Nanoseconds beside_warm_up = 100 * millisecond;

// A group's tasks may run anywhere.
CpuList counting_cpus(const BenchPlan& plan)
{
    return plan.limited_groups.empty() ? plan.co_runner_cpus : online_cpus();
}

std::vector<std::string> beside_command(const BenchPlan& plan)
{
    if (plan.limited_groups.empty()) {
        return {"sh", "-c", plan.beside};
    }
    return {"sh",
            "-c",
            R"(echo $$ >"$1/cgroup.procs" && exec sh -c "$2")",
            "sh",
            cgroup_folder(plan.limited_groups.front()),
            plan.beside};
}

} // namespace

std::string BenchPlan::subject() const
{
    return group      ? "cgroup " + group->path
           : pid != 0 ? describe(process_of(pid))
                      : join(command, " ");
}

std::string BenchPlan::company() const
{
    std::vector<std::string> paths;
    for (const Group& limited : limited_groups) {
        paths.push_back(limited.path);
    }
    return (co_runners_stay() ? "whatever runs"
            : beside.empty()  ? "memory hogs"
                              : "'" + beside + "'") +
           (paths.empty() ? " on " + name_cpus(co_runner_cpus) : " in " + join(paths, " and "));
}

bool BenchPlan::co_runners_stay() const
{
    return co_runners.front().kind == CoRunner::Kind::running;
}

const Knob& plain_limit(const Direction& direction)
{
    return direction.limit;
}

const Knob& protected_limit(const Direction& direction)
{
    return direction.protected_limit;
}

void put_co_runner_limit(Settings& changes, const Knob& (*kind)(const Direction&), Rate limit,
                         const BenchPlan& plan, const Settings& present)
{
    const CpuList cpus = counting_cpus(plan);
    for (const Direction& direction : directions()) {
        const auto counts = [&](unsigned cpu) {
            return present.value(direction.event, cpu) != "none";
        };
        for (const Group& group : plan.limited_groups) {
            changes.put_limit(kind(direction), group,
                              std::ranges::all_of(cpus, counts) ? limit : unlimited);
        }
        for (const unsigned cpu : plan.limited_groups.empty() ? cpus : CpuList()) {
            changes.put_limit(kind(direction), CpuList{cpu}, counts(cpu) ? limit : unlimited);
        }
    }
}

Rate lowest_co_runner_limit(std::uint64_t period_us, const BenchPlan& plan, const Settings& present)
{
    Rate lowest = 0;
    for (const unsigned cpu : counting_cpus(plan)) {
        if (present.value(knob("read_event"), cpu) == "none") {
            throw Error(fmt::format("CPU {} has no read event, so it cannot be limited", cpu),
                        "choose one with 'memweirctl set --read-event'");
        }
        for (const Direction& direction : directions()) {
            lowest = std::max(
                lowest, lowest_limit(period_us, present.number(direction.bytes_per_event, cpu)));
        }
    }
    return lowest;
}

Bench::Bench(Module& module, const BenchPlan& plan)
    : module_(module), plan_(plan), experiment_(module, Request::Kind::experiment)
{
    require_online(plan_.critical_cpus);
    require_online(plan_.co_runner_cpus);
    for (const CoRunner& co_runner : plan_.co_runners) {
        if (co_runner.kind == CoRunner::Kind::hogs) {
            require_memory(co_runner.pattern, plan_.size, plan_.co_runner_cpus);
        }
    }
    // Off the cores that we are about to hold.
    pin_if_within_reach(plan_.critical_cpus);
}

Bench::~Bench() = default;

Settings Bench::no_regulation() const
{
    return unregulated(read_settings(module_));
}

Settings Bench::solitude() const
{
    const Settings present = read_settings(module_);
    Settings changes = unregulated(present);
    if (plan_.co_runners_stay()) {
        changes.put(knob("sharing"), {}, "none");
        put_co_runner_limit(changes, plain_limit,
                            lowest_co_runner_limit(present.number(knob("period")), plan_, present),
                            plan_, present);
    }
    return changes;
}

void Bench::set_stage(std::optional<CoRunner> co_runner, Settings changes)
{
    if (present_ != co_runner) {
        change_co_runners(co_runner);
    }
    if (co_runner && !hogs_) {
        for (const Group& group : plan_.limited_groups) {
            changes.put(knob("monitor"), group, "1");
        }
        changes.merge(monitoring(plan_.limited_groups.empty() ? plan_.co_runner_cpus : CpuList()));
        // We want the counts, and not the interrupts of sampling.
        changes.put(knob("sample_events"), {}, std::to_string(knob("sample_events").most));
    }
    experiment_.ask(changes);
    // Past the first window, which starts with a whole budget.
    pause_for(2 * static_cast<Nanoseconds>(module_.number("effective_period_us")) * microsecond);
}

void Bench::change_co_runners(std::optional<CoRunner> co_runner)
{
    // Warming a buffer under a low limit would take minutes.
    experiment_.ask(no_regulation());
    hogs_.reset();
    beside_.reset();
    present_.reset();
    if (co_runner && co_runner->kind == CoRunner::Kind::hogs) {
        LoadPlan load;
        load.pattern = co_runner->pattern;
        load.size = plan_.size;
        hogs_ = std::make_unique<LoadGroup>(load, plan_.co_runner_cpus);
        pause_for(2 * millisecond); // until the last thread has seen the others ready
    } else if (co_runner && co_runner->kind == CoRunner::Kind::beside) {
        beside_ =
            start(beside_command(plan_), plan_.co_runner_cpus.empty() ? within_reach(online_cpus())
                                                                      : plan_.co_runner_cpus);
        pause_for(beside_warm_up);
        check_stage();
    }
    present_ = co_runner;
}

Bytes Bench::moved() const
{
    if (hogs_ || !present_) {
        return hogs_ ? hogs_->progress() : 0;
    }
    // A write is also a read, but for whole lines.  So the larger is what a hog would count.
    std::array<Bytes, 2> bytes{};
    for (std::size_t i = 0; i < bytes.size(); i++) {
        const std::string direction = std::string(directions()[i].name) + '/';
        module_.for_each_group([&](const Group& group, const std::string& folder) {
            if (std::ranges::count(plan_.limited_groups, group) > 0) {
                bytes[i] += module_.number(folder + direction + "bytes");
            }
        });
        for (const unsigned cpu : plan_.limited_groups.empty() ? plan_.co_runner_cpus : CpuList()) {
            bytes[i] += module_.number(cpu_file(cpu, direction + "events")) *
                        module_.number(cpu_file(cpu, direction + "bytes_per_event"));
        }
    }
    return std::max(bytes[0], bytes[1]);
}

void Bench::check_stage()
{
    for (const std::string& fault : faults(module_, counting_cpus(plan_))) {
        throw Error(fault, "'memweirctl doctor' says more");
    }
    if (const auto exit = beside_ ? beside_->wait() : std::nullopt) {
        throw Error(fmt::format("{} ended with exit status {}", quote(plan_.beside), exit->status),
                    "--beside needs a command that runs until it is killed: put it in a loop, or "
                    "end it with 'wait'; --verbose shows its output");
    }
}

std::unique_ptr<Child> Bench::start(const std::vector<std::string>& command,
                                    const CpuList& cpus) const
{
    throw_if_interrupted();
    const UniqueFd null = open_file("/dev/null", O_RDWR);
    const int output = plan_.show_output ? STDERR_FILENO : null.get();
    return std::make_unique<Child>(
        command,
        ChildOptions{.input = null.get(), .output = output, .errors = output, .cpus = cpus});
}

std::unique_ptr<Child> Bench::start_command() const
{
    pin_if_within_reach(plan_.critical_cpus);
    return start(plan_.command, plan_.critical_cpus);
}

Trial Bench::alone()
{
    set_stage(std::nullopt, solitude());
    // The first run also pays for reading the program from disk.
    time_runs(std::nullopt, 1);
    return time_runs(std::nullopt, plan_.runs);
}

Trial Bench::timed(CoRunner co_runner, const Settings& changes)
{
    set_stage(co_runner, changes);
    Trial trial = time_runs(co_runner, plan_.runs);
    check_stage();
    return trial;
}

void Bench::finish()
{
    change_co_runners(std::nullopt);
    experiment_.withdraw();
}

Trial Bench::time_runs(std::optional<CoRunner> co_runner, unsigned runs)
{
    Trial trial;
    trial.co_runner = co_runner;
    const Bytes bytes_before = moved();
    const Nanoseconds start = now();
    for (unsigned run = 0; run < runs; run++) {
        const std::unique_ptr<Child> child = start_command();
        std::optional<Child::Exit> exit;
        while (!exit) {
            exit = child->wait(second);
            throw_if_interrupted();
        }
        if (exit->status != 0 && !co_runner) {
            failed_alone(plan_, exit->status);
        }
        trial.exit_status = std::max(trial.exit_status, exit->status);
        trial.seconds.push_back(to_seconds(exit->elapsed));
    }
    trial.co_runner_rate = rate_of(moved() - bytes_before, now() - start);
    return trial;
}

void failed_alone(const BenchPlan& plan, int status)
{
    throw Error(fmt::format("{} failed with exit status {}", quote(plan.command[0]), status),
                "it must succeed when it runs alone; --verbose shows its output");
}

} // namespace memweir
