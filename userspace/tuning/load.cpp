// SPDX-License-Identifier: GPL-2.0-only
#include "tuning/load.h"

#include "base/file.h"
#include "base/format.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/text.h"
#include "perf/core.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <sched.h>
#include <thread>

namespace memweir {
namespace {

// A cache line to itself, so that one thread's progress is no traffic for another.
struct alignas(128) Control {
    std::atomic<bool> stop = false;
    std::atomic<Bytes> progress = 0;

    [[nodiscard]] bool stopped() const
    {
        return stop.load(std::memory_order_relaxed) || pending_interrupt() != 0;
    }
};

// The clock is read between chunks.  They grow with the count, so that clock reads are few and
// the chunk that straddles the end is a thousandth of the total.
Bytes chunk_size(Bytes so_far, Rate pace)
{
    if (pace != unlimited) {
        return std::clamp<Bytes>(pace / 10000, KiB, 64 * KiB);
    }
    return std::clamp<Bytes>(so_far / 1024, 4 * KiB, 64 * KiB);
}

// Waits until `bytes` are due at the plan's pace, and returns that time.
Nanoseconds keep_pace(Nanoseconds due, Nanoseconds time, Bytes bytes, Rate pace, Nanoseconds end)
{
    // After a stall, catch up a little, but not in one long burst.
    constexpr Nanoseconds most_behind = 10 * millisecond;
    due = std::max(due, time - most_behind) + static_cast<Nanoseconds>(bytes * second / pace);
    if (due > time) {
        sleep_until(std::min(due, end));
    }
    return due;
}

// Counts the chunks that finish within `duration` of `start`.  A core that is held at the end
// learns of it late, but has done nothing meanwhile, so the span still ends on time.
void measure(Traffic& traffic, const LoadPlan& plan, Nanoseconds start, Control& control,
             LoadResult& result)
{
    const Nanoseconds end = start + std::min(plan.duration.value_or(INT64_MAX), INT64_MAX - start);
    const Bytes work = plan.work.value_or(UINT64_MAX);
    const unsigned line = traffic.line_size();
    Nanoseconds time = now();
    Nanoseconds due = time;
    Bytes uncounted = 0;
    while (result.bytes < work && !control.stopped()) {
        const Bytes wanted = std::min(
            chunk_size(time < start ? uncounted : result.bytes, plan.pace), work - result.bytes);
        const auto lines = static_cast<std::size_t>((wanted + line - 1) / line);
        const Bytes bytes = Bytes{lines} * line;
        if (plan.pace != unlimited) {
            due = keep_pace(due, time, bytes, plan.pace, end);
        }
        traffic.run(lines);
        time = now();
        if (time >= end) {
            break;
        }
        (time < start ? uncounted : result.bytes) += bytes;
        control.progress.store(result.bytes, std::memory_order_relaxed);
    }
    result.elapsed = std::clamp(time, start, end) - start;
}

template <typename WaitForStart>
LoadResult run(const LoadPlan& plan, std::optional<unsigned> cpu, Control& control,
               WaitForStart wait_for_start)
{
    if (cpu) {
        pin_to({*cpu});
    }
    const unsigned here = cpu.value_or(static_cast<unsigned>(std::max(sched_getcpu(), 0)));
    LoadResult result;
    result.cpu = cpu;
    result.size = plan.size ? *plan.size : default_buffer_size(plan.pattern, here);
    result.line_size = core_of(here).line_size;
    Traffic traffic(plan.pattern, result.size, result.line_size);
    wait_for_start();
    measure(traffic, plan, now() + plan.lead_in, control, result);
    return result;
}

Bytes free_memory()
{
    const std::string text = read_file("/proc/meminfo");
    const auto field = [&](std::string_view name) -> std::optional<Bytes> {
        for (const std::string_view line : split(text, '\n')) {
            if (line.starts_with(name)) {
                return to_unsigned(split(trim(line.substr(name.size())), ' ')[0]);
            }
        }
        return std::nullopt;
    };
    // The kernel makes its own estimate from 3.14 on.
    return KiB *
           field("MemAvailable:")
               .value_or(field("MemFree:").value_or(0) + field("Inactive(file):").value_or(0));
}

struct Worker {
    Control control;
    LoadResult result;
    std::exception_ptr failure;
    std::thread thread;
};

} // namespace

LoadResult run_load(const LoadPlan& plan, std::optional<unsigned> cpu)
{
    Control control;
    return run(plan, cpu, control, [] {});
}

void require_memory(Pattern pattern, std::optional<Bytes> size, const CpuList& cpus)
{
    // A tenth stays for page tables, and for whatever else runs.
    const Bytes room = free_memory() / 10 * 9;
    Bytes left = room;
    for (const unsigned cpu : cpus) {
        const Bytes wanted = size ? *size : default_buffer_size(pattern, cpu);
        if (wanted > left) {
            throw UsageError(fmt::format("a buffer of {} for each of {} does not fit in {} of free "
                                         "memory",
                                         format_size(wanted), name_cpus(cpus), format_size(room)),
                             fmt::format("choose fewer CPUs, or a --size of at most {}M",
                                         room / cpus.size() / MiB));
        }
        left -= wanted;
    }
}

struct LoadGroup::State {
    LoadPlan plan;
    std::atomic<std::size_t> warming = 0;
    std::deque<Worker> workers;

    void work(Worker& worker, unsigned cpu)
    {
        bool warm = false;
        try {
            worker.result = run(plan, cpu, worker.control, [&] {
                warm = true;
                warming--;
                while (warming > 0 && !worker.control.stopped()) {
                    sleep_until(now() + millisecond);
                }
            });
        } catch (...) {
            worker.failure = std::current_exception();
            warming -= warm ? 0 : 1;
        }
    }

    void join(bool stop)
    {
        for (Worker& worker : workers) {
            worker.control.stop = stop;
        }
        for (Worker& worker : workers) {
            if (worker.thread.joinable()) {
                worker.thread.join();
            }
        }
    }

    std::vector<LoadResult> finish(bool stop)
    {
        join(stop);
        std::vector<LoadResult> results;
        for (const Worker& worker : workers) {
            if (worker.failure) {
                std::rethrow_exception(worker.failure);
            }
            results.push_back(worker.result);
        }
        return results;
    }

    ~State() { join(true); }
};

LoadGroup::LoadGroup(const LoadPlan& plan, const CpuList& cpus) : state_(std::make_unique<State>())
{
    require_memory(plan.pattern, plan.size, cpus);
    state_->plan = plan;
    state_->warming = cpus.size();
    for (const unsigned cpu : cpus) {
        Worker& worker = state_->workers.emplace_back();
        worker.thread = std::thread(&State::work, state_.get(), std::ref(worker), cpu);
    }
    while (state_->warming > 0) {
        sleep_until(now() + millisecond);
    }
    if (std::ranges::any_of(state_->workers, [](const Worker& w) { return !!w.failure; })) {
        stop();
    }
}

LoadGroup::~LoadGroup() = default;

Bytes LoadGroup::progress() const
{
    Bytes total = 0;
    for (const Worker& worker : state_->workers) {
        total += worker.control.progress.load(std::memory_order_relaxed);
    }
    return total;
}

std::vector<LoadResult> LoadGroup::wait()
{
    return state_->finish(false);
}

std::vector<LoadResult> LoadGroup::stop()
{
    return state_->finish(true);
}

} // namespace memweir
