// SPDX-License-Identifier: GPL-2.0-only
#include "tuning/step_bench.h"

#include "base/cpuset.h"
#include "base/format.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/process.h"
#include "base/text.h"
#include "control/module.h"
#include "control/transaction.h"

#include <algorithm>
#include <sched.h>

namespace memweir {
namespace {

constexpr Nanoseconds poll_interval = 20 * millisecond;
// The kernel frees what the last run left a few ticks later, in an interrupt on the critical CPU.
constexpr Nanoseconds settling_time = 40 * millisecond;
// What we need to keep up with the events.
constexpr Rate own_need = 32 * MiB;

std::vector<std::string> names_in(const Targets& targets)
{
    std::vector<std::string> names;
    for (const Deadline& deadline : targets.deadlines) {
        if (!deadline.name.empty()) {
            names.push_back(deadline.name);
        }
    }
    return names;
}

// None if the thread is gone.
CpuList cpus_of(int tid)
{
    cpu_set_t set[max_cpus / CPU_SETSIZE] = {};
    sched_getaffinity(tid, sizeof(set), set);
    CpuList cpus = online_cpus();
    std::erase_if(cpus, [&](unsigned cpu) { return !CPU_ISSET_S(cpu, sizeof(set), set); });
    return cpus;
}

void add_threads(std::vector<int>& tids, const std::string& folder)
{
    const std::string threads = read_value(folder + "/cgroup.threads").value_or("");
    for (const std::string_view line : split(threads, '\n')) {
        if (const auto tid = to_unsigned(line)) {
            tids.push_back(static_cast<int>(*tid));
        }
    }
    for (const std::string& name : list_directory(folder)) {
        const std::string inner = fmt::format("{}/{}", folder, name);
        if (!is_regular_file(inner)) {
            add_threads(tids, inner);
        }
    }
}

Error no_steps(const Deadline& deadline, const BenchPlan& plan, const std::set<std::string>& seen)
{
    const std::string what = deadline.name.empty()
                                 ? "no real-time thread and no deadline scope"
                                 : "no thread and no deadline scope named " + quote(deadline.name);
    return Error(
        fmt::format("{} made a step in {}", what, quote(plan.subject())),
        !seen.empty()
            ? "these did: " + printable(join({seen.begin(), seen.end()}, ", "))
            : "a step runs from a wake-up to the next sleep; name a normal thread with --deadline "
              "NAME=TIME, and give a loop that never sleeps a MEMWEIR_SCOPE_DEADLINE");
}

} // namespace

StepBench::StepBench(Bench& bench, const Targets& targets, ScopeSource scopes)
    : bench_(bench), plan_(bench.plan()), targets_(targets),
      watcher_(names_in(targets), std::move(scopes))
{
}

// A name is a scope's before it is a thread's.  The deadline with no name takes what is left.
std::optional<std::size_t> StepBench::target_of(const SeenStep& step) const
{
    const bool scope = !step.scope.empty();
    std::optional<std::size_t> rest;
    for (std::size_t i = 0; i < targets_.deadlines.size(); i++) {
        const std::string& name = targets_.deadlines[i].name;
        const bool same_kind = survey_.by_scope.empty() || survey_.by_scope[i] == scope;
        if (!name.empty() && (scope ? name == step.scope : thread_name(name) == step.thread)) {
            return same_kind ? std::optional(i) : std::nullopt;
        }
        if (name.empty() && same_kind && (scope || step.priority > 0)) {
            rest = i;
        }
    }
    return rest;
}

const Survey& StepBench::survey()
{
    struct Found {
        std::map<int, CpuList> threads;
        std::map<int, int> priorities;
    };
    std::vector<std::array<Found, 2>> found(targets_.deadlines.size()); // threads, then scopes
    std::set<std::string> names;
    StepTrial trial;
    bench_.set_stage(std::nullopt, bench_.no_regulation());
    watch(trial, own_cpus(bench_.no_regulation()), [&](const SeenStep& step) {
        names.insert(step.scope + step.thread);
        if (const auto target = target_of(step)) {
            Found& kind = found[*target][step.scope.empty() ? 0 : 1];
            if (!kind.threads.contains(step.tid)) {
                kind.threads[step.tid] = cpus_of(step.tid);
            }
            kind.priorities[step.tid] = step.priority;
        }
        return true;
    });

    std::set<unsigned> cpus;
    for (std::size_t i = 0; i < found.size(); i++) {
        const bool by_scope = survey_.by_scope.emplace_back(!found[i][1].threads.empty());
        const Found& kind = found[i][by_scope ? 1 : 0];
        if (kind.threads.empty() && trial.exit_status != 0) {
            failed_alone(plan_, trial.exit_status);
        }
        if (kind.threads.empty()) {
            throw no_steps(targets_.deadlines[i], plan_, names);
        }
        for (const auto& [tid, allowed] : kind.threads) {
            const CpuList& known = allowed.empty() ? plan_.critical_cpus : allowed;
            cpus.insert(known.begin(), known.end());
            survey_.priorities[kind.priorities.at(tid)].insert(known.begin(), known.end());
        }
    }
    survey_.cpus.assign(cpus.begin(), cpus.end());
    return survey_;
}

const StepTrial& StepBench::alone()
{
    alone_ = measure(std::nullopt, bench_.solitude(), nullptr);
    if (alone_.exit_status != 0 && targets_.load(alone_) <= 1) {
        failed_alone(plan_, alone_.exit_status);
    }
    return alone_;
}

StepTrial StepBench::run(CoRunner co_runner, Settings changes, const Targets* cut_off)
{
    const std::uint64_t period_us = check_settings(bench_.module(), changes).number(knob("period"));
    changes.put(knob("period"), {}, std::to_string(sweeping_period(period_us, alone_)));
    return measure(co_runner, changes, cut_off);
}

// Our system calls would delay a step, so we sit among the co-runners: unless a limit would starve
// us there for longer than a step lasts.  A group's limits would not bind our traffic there, so
// then we sit below the highest real-time thread.
CpuList StepBench::own_cpus(const Settings& changes) const
{
    if (const auto highest = survey_.priorities.begin(); !plan_.limited_groups.empty() &&
                                                         highest != survey_.priorities.end() &&
                                                         highest->first > 0) {
        return {highest->second.begin(), highest->second.end()};
    }
    const Settings settings = check_settings(bench_.module(), changes);
    const bool brief_sections = settings.number(knob("protect_priority")) != 0;
    CpuList cpus = without(online_cpus(), plan_.critical_cpus);
    std::erase_if(cpus, [&](unsigned cpu) {
        return std::ranges::any_of(directions(), [&](const Direction& direction) {
            return settings.number(direction.limit, cpu) < own_need ||
                   (!brief_sections && settings.number(direction.protected_limit, cpu) < own_need);
        });
    });
    return cpus.empty() ? plan_.critical_cpus : cpus;
}

std::vector<int> StepBench::running_threads() const
{
    std::vector<int> tids;
    if (plan_.group) {
        add_threads(tids, cgroup_folder(*plan_.group));
    }
    for (const std::string& name : list_directory(fmt::format("/proc/{}/task", plan_.pid))) {
        tids.push_back(static_cast<int>(to_unsigned(name).value_or(0)));
    }
    if (tids.empty()) {
        throw Error(printable(plan_.subject()) + " is not running",
                    "start it first, or give its command after --");
    }
    return tids;
}

StepTrial StepBench::measure(std::optional<CoRunner> co_runner, const Settings& changes,
                             const Targets* cut_off)
{
    bench_.set_stage(co_runner, changes);
    StepTrial trial{co_runner, std::vector<StepTimes>(targets_.deadlines.size())};
    trial.period_us = bench_.module().number("effective_period_us");
    std::vector<std::size_t> late(trial.steps.size());
    const auto sink = [&](const SeenStep& step) {
        const auto i = target_of(step);
        if (!i) {
            return true;
        }
        trial.steps[*i].add(step.begin, step.length());
        return cut_off == nullptr || step.length() <= cut_off->deadlines[*i].time ||
               ++late[*i] <= cut_off->allowance(alone_.steps[*i].lengths.size());
    };
    const CpuList own = own_cpus(changes);
    double rates = 0;
    unsigned runs = 0;
    for (; runs < plan_.runs && !trial.cut_short; runs++) {
        watch(trial, own, sink);
        rates += static_cast<double>(trial.co_runner_rate);
    }
    trial.co_runner_rate = static_cast<Rate>(rates / runs);
    bench_.check_stage();
    return trial;
}

// One run.  It fills in all of `trial` but the steps.
void StepBench::watch(StepTrial& trial, const CpuList& own_cpus, const Sink& sink)
{
    if (!plan_.command.empty()) {
        pause_for(settling_time);
    }
    watcher_.restart();
    const std::unique_ptr<Child> child = plan_.command.empty() ? nullptr : bench_.start_command();
    for (const int tid : child ? std::vector{child->pid()} : running_threads()) {
        watcher_.follow(tid);
    }
    pin_if_within_reach(own_cpus);

    Bytes bytes_before = bench_.moved();
    Nanoseconds start = now();
    const Nanoseconds end =
        child && !plan_.duration ? INT64_MAX : start + plan_.duration.value_or(default_duration);
    bool starting = child != nullptr;
    std::optional<Child::Exit> exit;
    for (bool last = false; !last && !trial.cut_short;) {
        const Nanoseconds wait = std::clamp<Nanoseconds>(end - now(), 0, poll_interval);
        if (child) {
            exit = child->wait(wait);
        } else {
            pause_for(wait);
        }
        throw_if_interrupted();
        last = exit || now() >= end;
        const std::vector<SeenStep> steps = watcher_.take(last);
        for (const SeenStep& step : steps) {
            trial.cut_short |= !sink(step);
        }
        // What the co-runners get during a command's start-up says nothing of the settings.
        if (starting && !steps.empty() && !last && !trial.cut_short) {
            starting = false;
            bytes_before = bench_.moved();
            start = now();
        }
    }
    trial.co_runner_rate = rate_of(bench_.moved() - bytes_before, now() - start);
    trial.exit_status = std::max(trial.exit_status, exit ? exit->status : 0);
    // A step that is late already counts, ended or not.
    for (const SeenStep& step : exit ? std::vector<SeenStep>() : watcher_.unfinished()) {
        if (const auto i = target_of(step); i && step.length() > targets_.deadlines[*i].time) {
            sink(step);
        }
    }
    pin_if_within_reach(plan_.critical_cpus);
}

} // namespace memweir
