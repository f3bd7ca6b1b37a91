// SPDX-License-Identifier: GPL-2.0-only
#include "trace/analyse/explanation.h"

#include "base/cpu_list.h"
#include "base/format.h"
#include "base/text.h"
#include "trace/analyse/analysis.h"

#include <algorithm>
#include <numeric>

namespace memweir::trace {
namespace {

using Parts = std::array<double, Usual::part_count>;

constexpr double mib_a_second = double{MiB} / second; // in bytes a ns
// Below this, traffic neither slows anyone nor shows that a step depends on memory.
constexpr double least_rate = 50 * mib_a_second;
constexpr double enough_steps = 5;

double real(Nanoseconds length)
{
    return static_cast<double>(length);
}

std::string time_text(double length)
{
    return format_duration(static_cast<Nanoseconds>(std::clamp(length, 0.0, real(latest_time))));
}

Rate per_second(double bytes_a_ns)
{
    return static_cast<Rate>(std::clamp(bytes_a_ns * second, 0.0, 1e18));
}

// They add up to its length.
Parts parts_of(const Account& step)
{
    const TaskTimes outside = step.times - step.in_locks;
    const Nanoseconds interrupted =
        std::clamp<Nanoseconds>(outside.interrupted, 0, std::max<Nanoseconds>(outside.running, 0));
    return {real(outside.running - interrupted),
            real(step.times.held),
            real(step.times.preempted),
            real(step.in_locks.running + step.in_locks.sleeping),
            real(outside.sleeping),
            real(interrupted)};
}

bool is_counted(const Account& step)
{
    return step.instructions > 0 && real(step.counted) >= 0.9 * real(step.times.running);
}

double others_rate(const Account& step)
{
    double bytes = 0;
    for (const auto& [who, traffic] : step.others) {
        bytes += traffic.read + traffic.written;
    }
    return bytes / std::max(real(step.length()), 1.0);
}

template <typename Map>
auto largest(const Map& map)
{
    return std::max_element(map.begin(), map.end(), [](const auto& one, const auto& other) {
        return one.second < other.second;
    });
}

std::string shell_word(std::string_view text)
{
    const bool plain = std::all_of(text.begin(), text.end(), [](char c) {
        return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
               std::string_view("/._-").find(c) != std::string_view::npos;
    });
    return plain ? std::string(text) : '\'' + replace_all(text, "'", "'\\''") + '\'';
}

class Explainer {
public:
    Explainer(const Miss& miss, const Usual& usual, const Reader& reader, const StepChoice& choice)
        : step_(miss.step), usual_(usual), reader_(reader), parts_(parts_of(step_)),
          steps_(std::max(usual.steps, 1.0)), overrun_(real(step_.length() - step_.deadline))
    {
        explanation_.cure = fmt::format(
            "memweirctl trace export {}{}{} --miss {} -o miss.pftrace", shell_word(reader.path()),
            choice.deadline ? fmt::format(" --deadline {}ns", *choice.deadline) : "",
            choice.task ? " --task " + shell_word(*choice.task) : "", miss.number);
    }

    Explanation decide()
    {
        explanation_.inner_scope = grown_scope();
        if (!reader_.has(Kind::sched_switch)) {
            explanation_.cure.clear();
            return explanation_;
        }
        // The part that grew most.  With nothing to compare, the longest wait.
        Parts excess{};
        for (std::size_t part = 0; part < excess.size(); part++) {
            excess[part] = parts_[part] - usual_.parts[part] / steps_;
        }
        const auto* most =
            std::max_element(excess.cbegin() + (usual_.steps > 0 ? 0 : 1), excess.cend());
        const bool too_long_alone = parts_[Usual::running] > real(step_.deadline);
        const auto part = too_long_alone || *most <= 0
                              ? Usual::running
                              : static_cast<Usual::Part>(most - excess.cbegin());
        explanation_.confidence = *most >= overrun_ ? "high" : "medium";
        switch (part) {
        case Usual::held:
            blame_limit();
            break;
        case Usual::preempted:
            blame_rival();
            break;
        case Usual::locked:
            blame_owner();
            break;
        case Usual::sleeping:
            blame_waker();
            break;
        case Usual::interrupted:
            blame_interrupts();
            break;
        default:
            weigh_running();
        }
        if (!step_.finished) {
            explanation_.evidence += "; it had not ended when the recording or the thread did";
        }
        if (step_.lossy) {
            explanation_.confidence = "low";
            explanation_.evidence += "; events were lost meanwhile";
        }
        return explanation_;
    }

private:
    // The scope that grew most; or of those that grew by `least`, that which did by most times.
    [[nodiscard]] std::string grown_scope(std::optional<double> least = {}) const
    {
        std::map<std::string, double> scores;
        for (const auto& [scope, length] : step_.inner) {
            const auto known = usual_.inner.find(scope);
            const double usual = known != usual_.inner.end() ? known->second / steps_ : 0;
            const double growth = real(length) - usual;
            scores[scope] = !least             ? growth
                            : growth >= *least ? growth / (usual + 1)
                                               : growth - *least;
        }
        return scores.empty() ? step_.scope : largest(scores)->first;
    }

    void blame(std::string_view cause, int tid)
    {
        explanation_.cause = cause;
        explanation_.culprit_tid = tid;
        explanation_.culprit = tid != 0 ? name_task(reader_, tid) : "";
    }

    // Returns the limit's name.
    std::string lift(const Limit& limit)
    {
        if (!limit.write) {
            explanation_.cure = "memweirctl status";
            explanation_.cure_does = "shows the limits: the recording does not say which it was";
            return fmt::format("a limit of CPU {}", limit.cpu);
        }
        const char* direction = *limit.write ? "write" : "read";
        std::string name = fmt::format(
            "the {}{} limit of {}", limit.section ? "protected " : "", direction,
            limit.group.empty() ? fmt::format("CPU {}", limit.cpu) : "cgroup " + limit.group);
        explanation_.cure = fmt::format("memweirctl set {} --{}{} max",
                                        limit.group.empty() ? fmt::format("--cpus {}", limit.cpu)
                                                            : "--cgroup " + shell_word(limit.group),
                                        limit.section ? "protected-" : "", direction);
        explanation_.cure_does = "lifts " + name;
        return name;
    }

    void blame_limit()
    {
        explanation_.cause = "held by memweir";
        explanation_.culprit = lift(step_.limit);
        explanation_.evidence =
            fmt::format("held for {} by {}", time_text(parts_[Usual::held]), explanation_.culprit);
    }

    void blame_rival()
    {
        if (step_.behind.empty()) {
            blame("preempted", 0);
            explanation_.confidence = "low";
            explanation_.evidence = fmt::format(
                "ready for {} while no other task ran, as under the real-time allowance or cpu.max",
                time_text(parts_[Usual::preempted]));
            explanation_.cure_does = "shows the step in Perfetto";
            return;
        }
        const auto& [tid, rival] = *std::max_element(
            step_.behind.begin(), step_.behind.end(), [](const auto& one, const auto& other) {
                return one.second.length < other.second.length;
            });
        blame("preempted", tid);
        explanation_.evidence =
            fmt::format("{}{} ran for {} while it was ready", explanation_.culprit,
                        rival.priority > 0 ? fmt::format(", at priority {},", rival.priority) : "",
                        format_duration(rival.length));
        if (rival.priority < 99) {
            explanation_.cure =
                fmt::format("chrt --fifo --pid {} {}", rival.priority + 1, step_.tid);
            explanation_.cure_does =
                fmt::format("puts {} above {}", step_.task, reader_.task_name(tid));
        } else {
            explanation_.cure =
                fmt::format("taskset --cpu-list --pid {} {}", step_.cpu == 0 ? 1 : 0, step_.tid);
            explanation_.cure_does =
                fmt::format("moves {} away from {}", step_.task, reader_.task_name(tid));
        }
    }

    void blame_owner()
    {
        const auto& [length, wait, owner, limit] = step_.longest_lock;
        blame("lock", wait.owner);
        explanation_.evidence =
            fmt::format("waited {} for {}", format_duration(length), wait.name());
        explanation_.cure = fmt::format("memweirctl trace locks {} --lock {:#x}",
                                        shell_word(reader_.path()), wait.lock);
        explanation_.cure_does = "lists the waits: keep the lock for less time, or do not share it";
        if (wait.owner == 0) {
            return;
        }
        explanation_.evidence += fmt::format(", which {} had", explanation_.culprit);
        if (owner.held > 0) {
            const Explanation before = explanation_;
            explanation_.evidence += fmt::format("; the owner was held for {} by {}",
                                                 format_duration(owner.held), lift(limit));
            if (owner.held < length / 2) {
                explanation_.cure = before.cure;
                explanation_.cure_does = before.cure_does;
            }
        } else if (owner.preempted > length / 2) {
            explanation_.evidence +=
                "; the owner was preempted for " + format_duration(owner.preempted);
            explanation_.cure = fmt::format("chrt --fifo --pid {} {}",
                                            std::clamp(step_.priority, 1, 99), wait.owner);
            explanation_.cure_does =
                "raises the owner, as PTHREAD_PRIO_INHERIT would while it has the lock";
        } else if (owner.sleeping > length / 2) {
            explanation_.evidence += "; the owner slept for " + format_duration(owner.sleeping);
        }
    }

    void blame_waker()
    {
        const auto& [length, waker, interrupt] = step_.longest_sleep;
        blame("sleeping", interrupt.empty() ? waker : 0);
        explanation_.culprit = interrupt.empty() ? explanation_.culprit : "interrupt " + interrupt;
        explanation_.evidence = "slept for " + time_text(parts_[Usual::sleeping]);
        if (!explanation_.culprit.empty()) {
            explanation_.evidence += fmt::format(", until {} woke it", explanation_.culprit);
        }
        explanation_.cure_does =
            fmt::format("shows the sleep in Perfetto: take it out of {}", explanation_.inner_scope);
        if (!reader_.has(Kind::futex) && explanation_.culprit_tid != 0) {
            explanation_.confidence = "medium";
            explanation_.evidence += "; that may be a lock, and locks were not recorded";
        }
    }

    void blame_interrupts()
    {
        explanation_.cause = "interrupts";
        explanation_.culprit = fmt::format("the interrupts of CPU {}", step_.cpu);
        explanation_.evidence = "interrupts took " + time_text(parts_[Usual::interrupted]);
        explanation_.cure =
            fmt::format("memweirctl trace report {} --only interrupts", shell_word(reader_.path()));
        explanation_.cure_does = "names them: move them with /proc/irq/N/smp_affinity_list";
    }

    // How much work it did, against the usual.  A step may also do more by touching more memory.
    [[nodiscard]] double work(bool counted) const
    {
        if (!counted) {
            // A sample may have fallen just inside the step.
            const double usual_bytes = usual_.own_bytes / steps_;
            return usual_bytes < least_rate * usual_.parts[Usual::running] / steps_
                       ? parts_[Usual::running] * steps_ / usual_.parts[Usual::running]
                       : std::max((step_.own_bytes - step_.sample_bytes) / usual_bytes, 1.0);
        }
        const double instructions = step_.instructions * usual_.counted_steps / usual_.instructions;
        // The same code misses more often if others empty a shared cache.
        return instructions < 1.1 || usual_.bytes_read <= 0
                   ? instructions
                   : std::max(instructions,
                              step_.bytes_read * usual_.counted_steps / usual_.bytes_read);
    }

    void weigh_running()
    {
        blame("running", step_.tid);
        explanation_.cure_does = "shows the step in Perfetto: make its code faster";
        explanation_.evidence = "ran for " + time_text(parts_[Usual::running]);
        const double rate = others_rate(step_);
        const double usual_time = usual_.parts[Usual::running] / steps_;
        if (usual_time <= 0) {
            explanation_.confidence = "low";
            explanation_.evidence += fmt::format(
                ", and no step was on time to compare it with{}",
                rate >= least_rate ? "; other cores moved " + format_rate(per_second(rate)) : "");
            return;
        }
        const bool counted = is_counted(step_) && usual_.counted_steps > 0;
        const double usual_rate =
            std::accumulate(usual_.others.begin(), usual_.others.end(), 0.0,
                            [](double sum, const auto& other) { return sum + other.second; }) /
            usual_.length;
        const double needed = usual_time * work(counted);
        const double stalled = parts_[Usual::running] - needed;
        const bool busier = rate > 1.25 * usual_rate + least_rate;

        explanation_.evidence += " instead of " + time_text(usual_time);
        explanation_.evidence +=
            counted ? fmt::format(", with {:.2f} times the instructions",
                                  step_.instructions * usual_.counted_steps / usual_.instructions)
                    : "; its instructions were not counted";
        explanation_.evidence +=
            reader_.has(Kind::sample)
                ? fmt::format("; other cores moved {} instead of {}", format_rate(per_second(rate)),
                              format_rate(per_second(usual_rate)))
                : "; traffic was not recorded";
        const bool own_fault = stalled < overrun_ || stalled < needed - usual_time;
        if (busier && !own_fault) {
            blame_traffic(rate, usual_rate, stalled);
            explanation_.confidence = !counted ? "low"
                                      : usual_.steps >= enough_steps && rate > usual_.highest_rate
                                          ? "high"
                                          : "medium";
        } else {
            // Traffic may have stretched another scope by more than the code did.
            explanation_.inner_scope =
                busier ? grown_scope((needed - usual_time) / 4) : explanation_.inner_scope;
            explanation_.confidence = counted && own_fault                   ? "high"
                                      : reader_.has(Kind::sample) && !busier ? "medium"
                                                                             : "low";
        }
    }

    void blame_traffic(double rate, double usual_rate, double stalled)
    {
        // Threads of one name in one process are one culprit.
        const auto team_of = [&](int tid) {
            return std::pair(reader_.process_of(tid), reader_.task_name(tid));
        };
        const double length = real(step_.length());
        std::map<std::pair<int, std::string>, double> growth;
        std::map<int, double> cpus;
        Traffic all;
        for (const auto& [who, traffic] : step_.others) {
            growth[team_of(who.second)] += traffic.read + traffic.written;
            cpus[who.first] += traffic.read + traffic.written;
            all = {all.read + traffic.read, all.written + traffic.written};
        }
        const auto moved = growth;
        for (const auto& [tid, bytes] : usual_.others) {
            if (const auto team = growth.find(team_of(tid)); team != growth.end()) {
                team->second -= bytes * length / usual_.length;
            }
        }
        const auto team = largest(growth)->first;
        std::map<int, double> members;
        for (const auto& [who, traffic] : step_.others) {
            if (team_of(who.second) == team) {
                members[who.second] += traffic.read + traffic.written;
            }
        }
        blame("memory interference", largest(members)->first);
        const double total = all.read + all.written;
        explanation_.evidence +=
            fmt::format(", {:.0f}% of it by {}", 100 * moved.at(team) / total, team.second);

        CpuList loud;
        for (const auto& [cpu, bytes] : cpus) {
            if (bytes >= 0.25 * total / static_cast<double>(cpus.size())) {
                loud.push_back(static_cast<unsigned>(cpu));
            }
        }
        // The rate at which it would have used half of its slack, if stalls grow with the rate.
        const double bearable =
            usual_rate + (rate - usual_rate) * (stalled - overrun_) / stalled / 2;
        explanation_.cure = "memweirctl set --cpus " + format_cpu_list(loud);
        for (const auto& [option, bytes] : {std::pair("read", all.read), {"write", all.written}}) {
            const double each = bearable * bytes / total / static_cast<double>(loud.size());
            if (bytes > 0.05 * total) {
                explanation_.cure +=
                    fmt::format(" --{} {:.0f}MiB/s", option, std::max(each / mib_a_second, 10.0));
            }
        }
        explanation_.cure_does =
            "limits the other cores, by an estimate; 'memweirctl tune' finds the best limit";
    }

    const Account& step_;
    const Usual& usual_;
    const Reader& reader_;
    Parts parts_;
    double steps_; // on time, and at least 1
    double overrun_;
    Explanation explanation_;
};

} // namespace

void Usual::add(const Account& step)
{
    steps++;
    const Parts more = parts_of(step);
    std::transform(parts.begin(), parts.end(), more.begin(), parts.begin(), std::plus());
    for (const auto& [scope, time] : step.inner) {
        inner[scope] += real(time);
    }
    own_bytes += step.own_bytes;
    length += std::max(real(step.length()), 1.0);
    for (const auto& [who, traffic] : step.others) {
        others[who.second] += traffic.read + traffic.written;
    }
    highest_rate = std::max(highest_rate, others_rate(step));
    if (is_counted(step)) {
        counted_steps++;
        instructions += step.instructions;
        bytes_read += step.bytes_read;
    }
}

Explanation explain(const Miss& miss, const Usual& usual, const Reader& reader,
                    const StepChoice& choice)
{
    return Explainer(miss, usual, reader, choice).decide();
}

} // namespace memweir::trace
