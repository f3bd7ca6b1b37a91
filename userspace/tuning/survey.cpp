// SPDX-License-Identifier: GPL-2.0-only
#include "tuning/survey.h"

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "steps/wakes.h"

#include <algorithm>

namespace memweir {
namespace {

Error no_steps(const Deadline& deadline, const BenchPlan& plan, const std::set<std::string>& seen)
{
    const auto [first, last] = ends_of(deadline.name);
    const std::string what =
        deadline.name.empty() ? "no real-time thread and no deadline scope made a step"
        : last.empty()
            ? "no thread and no deadline scope named " + quote(deadline.name) + " made a step"
            : fmt::format("no step of a thread {} came to a thread {}", quote(first), quote(last));
    const char* const hidden =
        "; for scopes in a container, start it first and give --pid or --cgroup";
    return Error(fmt::format("{} in {}", what, quote(plan.subject())),
                 (!seen.empty() && !deadline.name.empty()
                      ? "these did: " + printable(join({seen.begin(), seen.end()}, ", "))
                      : "a step begins when a thread wakes; name a normal thread with --deadline "
                        "NAME=TIME, and give a loop that never sleeps a MEMWEIR_SCOPE_DEADLINE") +
                     hidden);
}

} // namespace

std::optional<std::size_t> deadline_of(const Step& step, const Target& target)
{
    if (step.scope.empty()) {
        return step.aim;
    }
    for (const std::string_view name : {std::string_view(step.scope), std::string_view()}) {
        if (const auto found = std::ranges::find(target.deadlines, name, &Deadline::name);
            found != target.deadlines.end()) {
            return found - target.deadlines.begin();
        }
    }
    return std::nullopt;
}

void Surveyor::add(const Step& step)
{
    const auto i = deadline_of(step, plan_.target);
    if (!i) {
        return;
    }
    Kind& kind = step.scope.empty() ? found_[*i].threads : found_[*i].scopes;
    const std::size_t before = kind.times.lengths.size();
    kind.times.add(step, plan_.target.deadlines[*i].time);
    for (const Member& member : step.members) {
        if (kind.times.lengths.size() > before) {
            Member& known = kind.members.try_emplace(member.tid, member).first->second;
            known.awaited |= member.awaited;
            known.caller = member.tid == step.leader().tid ? 0 : known.caller;
        }
    }
}

bool Surveyor::found_all() const
{
    return std::ranges::none_of(found_,
                                [](const Found& found) { return found.chosen().members.empty(); });
}

std::vector<StepTimes> Surveyor::times() const
{
    std::vector<StepTimes> times;
    for (const Found& found : found_) {
        times.push_back(found.chosen().times);
    }
    return times;
}

Survey Surveyor::survey(const StepWatcher& watcher) const
{
    Survey survey;
    std::set<unsigned> cpus;
    std::map<int, Member> lesser; // awaited if the steps of any deadline wait for it
    for (std::size_t i = 0; i < found_.size(); i++) {
        const Kind& kind = found_[i].chosen();
        if (kind.members.empty()) {
            throw no_steps(plan_.target.deadlines[i], plan_, watcher.names());
        }
        survey.by_scope.push_back(found_[i].by_scope());
        survey.longest_step = std::max(survey.longest_step, kind.times.quantile(1));
        for (const auto& [name, leader] : kind.times.leaders) {
            survey.longest_period = std::max(survey.longest_period, leader.period);
            survey.polls |= leader.by_scope && leader.period == 0;
            if (plan_.target.deadlines[i].name.empty() && !leader.by_scope && fits_a_line(name) &&
                !name.empty()) {
                survey.leaders.insert(name);
            }
        }
        // A scope has no members, but its thread's steps show whom it calls.
        std::map<int, Member> members = kind.members;
        members.insert(found_[i].threads.members.begin(), found_[i].threads.members.end());
        int highest = 0;
        for (const auto& [tid, member] : members) {
            highest = std::max(highest, member.caller == 0 ? member.priority : 0);
        }
        survey.polls |= found_[i].by_scope() && highest == 0;
        for (const auto& [tid, member] : members) {
            const bool called = member.caller != 0 && !is_kernel_thread(member.name);
            if (called && member.priority < std::max(highest, 1) && fits_a_line(member.name) &&
                !member.name.empty()) {
                lesser.try_emplace(tid, member).first->second.awaited |= member.awaited;
            }
            if (called && member.priority == 0 && member.awaited) {
                survey.awaited.insert(member.name);
            }
            const CpuList allowed = watcher.cpus_of(tid);
            const CpuList& known = allowed.empty() ? plan_.critical_cpus : allowed;
            const bool counts =
                kind.members.contains(tid) &&
                (member.caller == 0 || (member.priority > 0 && member.awaited) ||
                 member.name == thread_name(ends_of(plan_.target.deadlines[i].name).second));
            if (counts) {
                cpus.insert(known.begin(), known.end());
                survey.priorities[member.priority].insert(known.begin(), known.end());
            } else if (member.caller != 0) {
                survey.helpers.push_back({member.name, known, member.awaited});
            }
        }
    }
    std::set<std::string> bystanders;
    for (const auto& [tid, member] : lesser) {
        (member.awaited ? survey.borrowers : bystanders).insert(member.name);
    }
    for (const std::string& name : bystanders) {
        survey.namesakes.insert(survey.borrowers.extract(name));
    }
    survey.cpus.assign(cpus.begin(), cpus.end());
    return survey;
}

} // namespace memweir
