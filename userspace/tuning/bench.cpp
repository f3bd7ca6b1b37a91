// SPDX-License-Identifier: GPL-2.0-only
#include "tuning/bench.h"

#include "base/cpuset.h"
#include "base/format.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/text.h"
#include "control/module.h"
#include "control/transaction.h"
#include "measure/climate.h"
#include "tuning/choice.h"

#include <algorithm>
#include <sched.h>

namespace memweir {
namespace {

constexpr Nanoseconds default_duration = 2 * second;
constexpr Nanoseconds poll_interval = 20 * millisecond;
// The kernel frees what the last run left a few ticks later, in an interrupt on the critical CPU.
constexpr Nanoseconds settling_time = 40 * millisecond;
// What we need to keep up with the events.
constexpr Rate own_need = 32 * MiB;

// None if the thread is gone.
CpuList cpus_of(int tid)
{
    cpu_set_t set[max_cpus / CPU_SETSIZE] = {};
    sched_getaffinity(tid, sizeof(set), set);
    CpuList cpus = online_cpus();
    std::erase_if(cpus, [&](unsigned cpu) { return !CPU_ISSET_S(cpu, sizeof(set), set); });
    return cpus;
}

Error failed_alone(const BenchPlan& plan, int status)
{
    return Error(fmt::format("{} failed with exit status {}", quote(plan.command[0]), status),
                 "it must succeed when it runs alone; --verbose shows its output");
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

Bench::Bench(const Module& regulator, BenchPlan wanted, Progress listeners, ScopeSource scopes)
    : module(regulator), plan(std::move(wanted)), progress(std::move(listeners)),
      scopes_(std::move(scopes))
{
}

Stage& Bench::stage()
{
    return stage_ ? *stage_ : stage_.emplace(module, plan);
}

const Survey& Bench::place(const CpuList& default_cpus, const Settings& ahead)
{
    const BenchPlan given = plan;
    if (!plan.command.empty()) {
        plan.place(default_cpus);
    }
    try_settings(ahead);
    if (plan.target.by_steps()) {
        survey_ = survey();
        plan = given;
        plan.place(survey_.cpus);
    }
    if (const CpuList outside = without(survey_.cpus, plan.critical_cpus);
        !outside.empty() && plan.limited_groups.empty()) {
        progress.warn(fmt::format("a thread with a deadline may also run on {}, among the "
                                  "co-runners",
                                  name_cpus(outside)));
    }
    for (const CoRunner& hogs : plan.beside_hogs() ? plan.co_runners : std::vector<CoRunner>()) {
        require_memory(hogs.pattern, plan.size, plan.co_runner_cpus);
    }
    return survey_;
}

const Trial& Bench::run_alone()
{
    if (const Climate climate = read_climate(online_cpus()); climate.frequency_varies()) {
        progress.warn(climate.text() +
                      ": co-runners may change the clock; 'performance' keeps it still");
    }
    progress.remark(fmt::format("timing {} on {}, {} run{} a line, beside {}",
                                quote(plan.subject()), name_cpus(plan.critical_cpus), plan.runs,
                                plan.runs == 1 ? "" : "s", printable(plan.company())));
    alone_ = run("alone", std::nullopt, solitude(plan, read_settings(module)));
    // It may have failed because it missed its deadline, which is for the caller to tell.
    if (alone_.exit_status != 0 && plan.target.score(alone_, alone_).load <= 1) {
        throw failed_alone(plan, alone_.exit_status);
    }
    return alone_;
}

std::vector<Trial> Bench::run_contended()
{
    std::vector<Trial> trials;
    for (const CoRunner& co_runner : plan.co_runners) {
        trials.push_back(run("no limit", co_runner, unregulated(read_settings(module))));
        if (const Rate rate = trials.back().co_runner_rate;
            !plan.beside_hogs() && rate < 10 * MiB) {
            progress.warn(fmt::format("the co-runners move only {}, so the result says little",
                                      format_rate(rate)));
        }
    }
    return trials;
}

Trial Bench::run(std::string_view label, std::optional<CoRunner> co_runner, Settings changes,
                 const Target* cut_off)
{
    if (!alone_.steps.empty()) {
        const std::uint64_t period_us = check_settings(module, changes).number(knob("period"));
        changes.put(knob("period"), {}, std::to_string(sweeping_period(period_us, alone_)));
    }
    const std::uint64_t overdue = module.number("nr_overdue");
    Trial trial = measure(co_runner, changes, cut_off);
    trial.overdue = module.number("nr_overdue") - overdue;
    progress.trial(fmt::format("  {:39} {:13}{}", label, co_runner ? name_of(*co_runner) : "",
                               plan.target.summary(trial, co_runner ? alone_ : trial)));
    return trial;
}

// A name is a scope's before it is a thread's.  The deadline with no name takes what is left.
std::optional<std::size_t> Bench::deadline_of(const SeenStep& step) const
{
    const bool scope = !step.scope.empty();
    std::optional<std::size_t> rest;
    for (std::size_t i = 0; i < plan.target.deadlines.size(); i++) {
        const std::string& name = plan.target.deadlines[i].name;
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

Survey Bench::survey()
{
    std::vector<std::string> wanted;
    for (const Deadline& deadline : plan.target.deadlines) {
        if (!deadline.name.empty()) {
            wanted.push_back(deadline.name);
        }
    }
    watcher_ = std::make_unique<StepWatcher>(wanted, scopes_);

    struct Found {
        std::map<int, CpuList> threads;
        std::map<int, int> priorities;
    };
    std::vector<std::array<Found, 2>> found(plan.target.deadlines.size()); // threads, then scopes
    std::set<std::string> names;
    Trial trial;
    const Settings free = unregulated(read_settings(module));
    stage().set(std::nullopt, free);
    watch_run(trial, own_cpus(free), [&](const SeenStep& step) {
        names.insert(step.scope + step.thread);
        if (const auto target = deadline_of(step)) {
            Found& kind = found[*target][step.scope.empty() ? 0 : 1];
            if (!kind.threads.contains(step.tid)) {
                kind.threads[step.tid] = cpus_of(step.tid);
            }
            kind.priorities[step.tid] = step.priority;
        }
        return true;
    });

    Survey survey;
    std::set<unsigned> cpus;
    for (std::size_t i = 0; i < found.size(); i++) {
        const bool by_scope = survey.by_scope.emplace_back(!found[i][1].threads.empty());
        const Found& kind = found[i][by_scope ? 1 : 0];
        if (kind.threads.empty() && trial.exit_status != 0) {
            throw failed_alone(plan, trial.exit_status);
        }
        if (kind.threads.empty()) {
            throw no_steps(plan.target.deadlines[i], plan, names);
        }
        for (const auto& [tid, allowed] : kind.threads) {
            const CpuList& known = allowed.empty() ? plan.critical_cpus : allowed;
            cpus.insert(known.begin(), known.end());
            survey.priorities[kind.priorities.at(tid)].insert(known.begin(), known.end());
        }
    }
    survey.cpus.assign(cpus.begin(), cpus.end());
    return survey;
}

// Our system calls would delay a step, so we sit among the co-runners: unless a limit would starve
// us there for longer than a step lasts.  A group's limits would not bind our traffic there, so
// then we sit below the highest real-time thread.
CpuList Bench::own_cpus(const Settings& changes) const
{
    if (const auto highest = survey_.priorities.begin();
        !plan.limited_groups.empty() && highest != survey_.priorities.end() && highest->first > 0) {
        return {highest->second.begin(), highest->second.end()};
    }
    const Settings settings = check_settings(module, changes);
    const bool brief_sections = settings.number(knob("protect_priority")) != 0;
    CpuList cpus = without(online_cpus(), plan.critical_cpus);
    std::erase_if(cpus, [&](unsigned cpu) {
        return std::ranges::any_of(directions(), [&](const Direction& direction) {
            return settings.number(direction.limit, cpu) < own_need ||
                   (!brief_sections && settings.number(direction.protected_limit, cpu) < own_need);
        });
    });
    return cpus.empty() ? plan.critical_cpus : cpus;
}

Trial Bench::measure(std::optional<CoRunner> co_runner, const Settings& changes,
                     const Target* cut_off)
{
    stage().set(co_runner, changes);
    Trial trial{.co_runner = co_runner,
                .steps = std::vector<StepTimes>(plan.target.deadlines.size()),
                .period_us = module.number("effective_period_us")};
    std::vector<std::size_t> late(trial.steps.size());
    const auto sink = [&](const SeenStep& step) {
        const auto i = deadline_of(step);
        if (!i) {
            return true;
        }
        trial.steps[*i].add(step.begin, step.length());
        return cut_off == nullptr || step.length() <= cut_off->deadlines[*i].time ||
               ++late[*i] <= beyond(cut_off->percentile, alone_.steps[*i].lengths.size());
    };
    if (!watcher_ && !co_runner) {
        // The first run also pays for reading the program from disk.
        Trial warm_up;
        time_run(warm_up);
    }
    const CpuList own = watcher_ ? own_cpus(changes) : CpuList();
    double rates = 0;
    unsigned runs = 0;
    for (; runs < plan.runs && !trial.cut_short; runs++) {
        watcher_ ? watch_run(trial, own, sink) : time_run(trial);
        rates += static_cast<double>(trial.co_runner_rate);
    }
    trial.co_runner_rate = static_cast<Rate>(rates / runs);
    trial.light_hold = stage().light_hold();
    stage().check();
    return trial;
}

void Bench::finish()
{
    stage_.reset();
    reset_.reset();
}

// Before each run but the first.
void Bench::reset()
{
    if (!std::exchange(has_run_, true) || plan.reset.empty()) {
        return;
    }
    reset_.reset();
    reset_ = stage().start({"sh", "-c", plan.reset}, plan.critical_cpus);
    if (const int status = reset_->finish().status; status != 0) {
        throw Error(fmt::format("{} failed with exit status {}", quote(plan.reset), status),
                    "--reset must succeed, also when there is nothing to do; --verbose shows its "
                    "output");
    }
}

void Bench::end_run(Child& child) const
{
    if (!child.end()) {
        progress.warn(fmt::format("{} was killed, as it outlived SIGTERM by {}; --grace gives it "
                                  "longer, and --reset cleans up after it",
                                  quote(plan.subject()), format_duration(plan.grace)));
    }
}

// Nothing if the subject runs already.  It leaves the calling thread on the critical CPUs.
std::unique_ptr<Child> Bench::start_run()
{
    pin_if_within_reach(plan.critical_cpus);
    return plan.command.empty() ? nullptr : stage().start(plan.command, plan.critical_cpus);
}

void Bench::time_run(Trial& trial)
{
    reset();
    const Bytes bytes_before = stage().moved();
    const Nanoseconds start = now();
    const std::unique_ptr<Child> child = start_run();
    const Child::Exit exit = child->finish();
    if (exit.status != 0 && !trial.co_runner) {
        throw failed_alone(plan, exit.status);
    }
    trial.seconds.push_back(to_seconds(exit.elapsed));
    trial.co_runner_rate = rate_of(stage().moved() - bytes_before, now() - start);
    trial.exit_status = std::max(trial.exit_status, exit.status);
    end_run(*child);
}

void Bench::watch_run(Trial& trial, const CpuList& own_cpus, const Sink& sink)
{
    reset();
    if (!plan.command.empty()) {
        pause_for(settling_time);
    }
    watcher_->restart();
    const std::unique_ptr<Child> child = start_run();
    for (const int tid : child ? std::vector{child->pid()} : plan.running_threads()) {
        watcher_->follow(tid);
    }
    pin_if_within_reach(own_cpus);

    Bytes bytes_before = stage().moved();
    Nanoseconds start = now();
    const Nanoseconds end =
        child && !plan.duration ? INT64_MAX : start + plan.duration.value_or(default_duration);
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
        const std::vector<SeenStep> steps = watcher_->take(last);
        for (const SeenStep& step : steps) {
            trial.cut_short |= !sink(step);
        }
        // What the co-runners get during a command's start-up says nothing of the settings.
        if (starting && !steps.empty() && !last && !trial.cut_short) {
            starting = false;
            bytes_before = stage().moved();
            start = now();
        }
    }
    trial.co_runner_rate = rate_of(stage().moved() - bytes_before, now() - start);
    trial.exit_status = std::max(trial.exit_status, exit ? exit->status : 0);
    // A step that is late already counts, ended or not.
    for (const SeenStep& step : exit ? std::vector<SeenStep>() : watcher_->unfinished()) {
        if (const auto i = deadline_of(step); i && step.length() > plan.target.deadlines[*i].time) {
            sink(step);
        }
    }
    pin_if_within_reach(plan.critical_cpus);
    if (child) {
        end_run(*child);
    }
}

} // namespace memweir
