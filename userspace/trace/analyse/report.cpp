// SPDX-License-Identifier: GPL-2.0-only
// The analyses of `trace report`.
#include "base/format.h"
#include "trace/analyse/analysis.h"

#include <algorithm>

namespace memweir::trace {
namespace {

class Bandwidth : public Analysis {
public:
    explicit Bandwidth(const Reader& reader) : reader_(reader) {}

    void take(const Event& event, Timeline& timeline) override
    {
        if (event.kind() != Kind::sample) {
            return;
        }
        const int payer = timeline.payer_of(event);
        const int pid = payer == event.tid ? event.integer("tgid") : reader_.process_of(payer);
        const auto address =
            static_cast<std::uint64_t>(payer == event.tid ? event.number("ip") : 0);
        const bool user = event.number("user") != 0;
        const Symbol* symbol = reader_.symbol(user ? pid : 0, address);
        const std::string function = symbol != nullptr ? symbol->function
                                     : address != 0    ? fmt::format("{:#x}", address)
                                                       : "<unknown>";
        const std::string file = symbol != nullptr            ? symbol->file
                                 : user || payer != event.tid ? ""
                                                              : "[kernel]";
        const std::int64_t bytes = std::clamp<std::int64_t>(event.number("bytes"), 0, latest_time);
        for (Sums* sums : {&processes_[pid], &functions_[{pid, function, file}], &all_}) {
            add_to(event.number("write") != 0 ? sums->written : sums->read, bytes);
        }
    }

    void report(Sheets& sheets, Timeline& /*timeline*/) override
    {
        const std::string amounts = "read_bytes:>READ, written_bytes:>WRITTEN, "
                                    "bytes_per_second:>RATE, percent:>SHARE";
        Sheet& processes = sheets.add("bandwidth", "Bandwidth by process",
                                      "pid:>PID, process:PROCESS, " + amounts);
        for (const auto& [pid, sums] : processes_) {
            processes.add(row(pid, sums));
        }
        Sheet& functions =
            sheets.add("functions", "Bandwidth by function",
                       "pid:>PID, process:PROCESS, " + amounts + ", function:FUNCTION, file:FILE");
        for (const auto& [key, sums] : functions_) {
            std::vector<Cell> cells = row(std::get<0>(key), sums);
            cells.emplace_back(std::get<1>(key));
            cells.emplace_back(std::get<2>(key));
            functions.add(cells);
        }
        processes.keep_top("bytes_per_second", sheets.top);
        functions.keep_top("bytes_per_second", sheets.top);
    }

private:
    struct Sums {
        std::int64_t read = 0;
        std::int64_t written = 0;
    };

    [[nodiscard]] std::vector<Cell> row(int pid, const Sums& sums) const
    {
        const std::int64_t bytes = sums.read + sums.written;
        const auto rate = static_cast<Rate>(std::min(
            static_cast<double>(bytes) / to_seconds(std::max(reader_.span(), microsecond)), 1e18));
        return {pid,
                reader_.task_name(pid),
                size_cell(static_cast<Bytes>(sums.read)),
                size_cell(static_cast<Bytes>(sums.written)),
                rate_cell(rate),
                share_cell(bytes, all_.read + all_.written)};
    }

    const Reader& reader_;
    Sums all_;
    std::map<int, Sums> processes_;
    std::map<std::tuple<int, std::string, std::string>, Sums> functions_;
};

class Timing : public Analysis {
public:
    Timing(const Reader& reader, Timeline& timeline, std::size_t top) : reader_(reader), worst_(top)
    {
        timeline.on_wakeup = [this](const Wakeup& wakeup) { note(wakeup); };
        timeline.on_interrupt = [this](const Interrupt& interrupt) {
            interrupts_[interrupt.name].add(interrupt.length);
            if (!interrupt.soft && (interrupt.timer || interrupt.name.ends_with("_timer"))) {
                timer_.add(interrupt.length);
            }
        };
    }

    void take(const Event& event, Timeline& /*timeline*/) override
    {
        if (event.kind() == Kind::user_time) {
            add_to(user_time_[event.integer("cpu")], event.duration("user_ns"));
        }
    }

    void report(Sheets& sheets, Timeline& timeline) override
    {
        Sheet& held = sheets.add("held", "Time held by memweir",
                                 "tid:>TID, task:TASK, held_ns:>HELD, running_ns:>RUNNING, "
                                 "preempted_ns:>PREEMPTED, sleeping_ns:>SLEEPING");
        for (const auto& [tid, times] : timeline.task_times()) {
            if (times.held > 0) {
                held.add({tid, reader_.task_name(tid), time_cell(times.held),
                          time_cell(times.running), time_cell(times.preempted),
                          time_cell(times.sleeping)});
            }
        }
        held.keep_top("held_ns", sheets.top);
        report_cpus(sheets, timeline);

        const std::string spread = "count:>COUNT, min_ns:>MIN, mean_ns:>MEAN, max_ns:>MAX";
        const std::string cost = "name:NAME, " + spread + ", cpu_percent:>OF A CPU";
        Sheet& costs = sheets.add("costs", "Cost of the timer interrupt and the scheduler", cost);
        add_cost(costs, "timer interrupt", timer_);
        add_cost(costs, "scheduler: end of interrupt to switch", scheduler_);
        Sheet& interrupts = sheets.add("interrupts", "Interrupts", cost);
        for (const auto& [name, lengths] : interrupts_) {
            add_cost(interrupts, name, lengths);
        }
        interrupts.keep_top("cpu_percent", sheets.top);

        Sheet& latency = sheets.add("latency", "Latency from interrupt to task",
                                    "tid:>TID, task:TASK, interrupt:INTERRUPT, " + spread);
        for (const auto& [key, lengths] : latencies_) {
            latency.add({key.first, reader_.task_name(key.first), key.second, lengths.count,
                         time_cell(lengths.least), time_cell(lengths.mean()),
                         time_cell(lengths.most)});
        }
        latency.keep_top("max_ns", sheets.top);
        Ranking worst = worst_;
        for (const Wakeup& wakeup : timeline.waiting()) {
            rank(worst, wakeup, ", and still waiting");
        }
        worst.fill(sheets.add("worst", "Worst latencies",
                              "time_ns:>TIME, cpu:>CPU, tid:>TID, task:TASK, "
                              "latency_ns:>LATENCY, cause_ns:>OF WHICH, cause:CAUSE"));
    }

private:
    void note(const Wakeup& wakeup)
    {
        if (!wakeup.interrupt.empty()) {
            latencies_[{wakeup.tid, wakeup.interrupt}].add(wakeup.latency);
        }
        if (wakeup.in_scheduler >= 0) {
            scheduler_.add(wakeup.in_scheduler);
        }
        rank(worst_, wakeup, "");
    }

    void rank(Ranking& worst, const Wakeup& wakeup, const char* remark) const
    {
        if (!worst.admits(wakeup.latency)) {
            return;
        }
        const std::pair<Nanoseconds, std::string> causes[] = {
            {wakeup.held, "held by memweir"},
            {wakeup.in_interrupts, "interrupts"},
            {wakeup.behind_tasks, "behind " + name_task(reader_, wakeup.behind)},
            {wakeup.latency - wakeup.held - wakeup.in_interrupts - wakeup.behind_tasks,
             "leaving idle, and the scheduler"},
        };
        const auto& [length, cause] = *std::max_element(std::begin(causes), std::end(causes));
        worst.add(wakeup.latency,
                  {moment_cell(wakeup.start), wakeup.cpu, wakeup.tid, reader_.task_name(wakeup.tid),
                   time_cell(wakeup.latency), time_cell(length), cause + remark});
    }

    void report_cpus(Sheets& sheets, Timeline& timeline)
    {
        const bool ticks = reader_.has(Kind::user_time);
        Sheet& cpus = sheets.add("cpus", "CPU time (user against kernel is by the kernel's ticks)",
                                 "cpu:>CPU, user_percent:>USER, kernel_percent:>KERNEL, "
                                 "interrupt_percent:>INTERRUPT, held_percent:>HELD, "
                                 "idle_percent:>IDLE");
        if (!reader_.has(Kind::sched_switch)) {
            return;
        }
        for (const auto& [cpu, times] : timeline.cpu_times()) {
            const Nanoseconds all = times.task + times.interrupt + times.held + times.idle;
            const Nanoseconds user = std::min(user_time_[cpu], times.task);
            cpus.add({cpu, ticks ? share_cell(user, all) : Cell(),
                      ticks ? share_cell(times.task - user, all) : Cell(),
                      share_cell(times.interrupt, all),
                      held_cell(reader_, times.held).exact.empty() ? Cell()
                                                                   : share_cell(times.held, all),
                      share_cell(times.idle, all)});
        }
    }

    void add_cost(Sheet& sheet, const std::string& name, const Summary& lengths) const
    {
        if (lengths.count > 0) {
            sheet.add({name, lengths.count, time_cell(lengths.least), time_cell(lengths.mean()),
                       time_cell(lengths.most), share_cell(lengths.total, reader_.span())});
        }
    }

    const Reader& reader_;
    Summary timer_;
    Summary scheduler_;
    std::map<std::string, Summary> interrupts_;
    std::map<std::pair<int, std::string>, Summary> latencies_;
    std::map<int, Nanoseconds> user_time_;
    Ranking worst_;
};

class Memory : public Analysis {
public:
    explicit Memory(const Reader& reader) : reader_(reader) {}

    void take(const Event& event, Timeline& /*timeline*/) override
    {
        const auto size = [&](std::string_view field) {
            return static_cast<Bytes>(event.number(field));
        };
        if (event.kind() == Kind::system_memory) {
            free_.add(size("free_bytes"));
            available_.add(size("available_bytes"));
            slab_.add(size("slab_bytes"));
        } else if (event.kind() == Kind::process_memory) {
            resident_[event.tid].add(size("resident_bytes"));
        }
    }

    void report(Sheets& sheets, Timeline& /*timeline*/) override
    {
        const std::string ends = "first_bytes:>FIRST, last_bytes:>LAST";
        Sheet& memory = sheets.add("memory", "Memory", "name:NAME, " + ends);
        if (free_.seen) {
            memory.add({"free", size_cell(free_.first), size_cell(free_.last)});
            memory.add({"available", size_cell(available_.first), size_cell(available_.last)});
        }
        Sheet& growing = sheets.add("growing", "Memory that keeps growing",
                                    "pid:>PID, process:PROCESS, " + ends +
                                        ", growth_bytes:>GROWTH, rises:>RISES");
        const auto add_if_growing = [&](int pid, const std::string& name, const Series& series) {
            // One or two steps are a program that starts, or a cache that fills.
            if (series.rises >= 4 && series.rises >= 4 * series.falls &&
                series.last > series.first) {
                growing.add({pid, name, size_cell(series.first), size_cell(series.last),
                             size_cell(series.last - series.first), series.rises});
            }
        };
        add_if_growing(0, "[kernel slab]", slab_);
        for (const auto& [pid, series] : resident_) {
            if (reader_.info("recorder") != std::to_string(pid)) {
                add_if_growing(pid, reader_.task_name(pid), series);
            }
        }
        growing.keep_top("growth_bytes", sheets.top);

        Sheet& processes =
            sheets.add("processes", "Processes",
                       "pid:>PID, process:PROCESS, code_bytes:>CODE, data_bytes:>DATA, path:PATH");
        for (const auto& [pid, process] : reader_.processes()) {
            processes.add({pid, reader_.task_name(pid), size_cell(process.code),
                           process.data > 0 ? size_cell(process.data) : Cell(), process.path});
        }
        processes.keep_top("data_bytes", sheets.top);
    }

private:
    struct Series {
        bool seen = false;
        Bytes first = 0, last = 0;
        std::int64_t rises = 0, falls = 0;

        void add(Bytes size)
        {
            if (!std::exchange(seen, true)) {
                first = last = size;
            }
            rises += size > last ? 1 : 0;
            falls += size < last ? 1 : 0;
            last = size;
        }
    };

    const Reader& reader_;
    Series free_, available_, slab_;
    std::map<int, Series> resident_;
};

class EventCounts : public Analysis {
public:
    explicit EventCounts(const Reader& reader) : reader_(reader) {}

    void take(const Event& event, Timeline& /*timeline*/) override { counts_[event.type->id]++; }

    void report(Sheets& sheets, Timeline& /*timeline*/) override
    {
        Sheet& events =
            sheets.add("events", "Events", "id:>ID, system:SYSTEM, event:EVENT, count:>COUNT");
        for (const EventType* type : reader_.types()) {
            if (counts_[type->id] > 0) {
                events.add({std::int64_t{type->id}, spelled(type->system), spelled(type->name),
                            counts_[type->id]});
            }
        }
    }

private:
    const Reader& reader_;
    std::unordered_map<unsigned, std::int64_t> counts_;
};

} // namespace

std::unique_ptr<Analysis> analyse_bandwidth(const Reader& reader)
{
    return std::make_unique<Bandwidth>(reader);
}

std::unique_ptr<Analysis> analyse_timing(const Reader& reader, Timeline& timeline, std::size_t top)
{
    return std::make_unique<Timing>(reader, timeline, top);
}

std::unique_ptr<Analysis> analyse_memory(const Reader& reader)
{
    return std::make_unique<Memory>(reader);
}

std::unique_ptr<Analysis> count_events(const Reader& reader)
{
    return std::make_unique<EventCounts>(reader);
}

} // namespace memweir::trace
