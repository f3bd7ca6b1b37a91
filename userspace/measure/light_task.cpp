// SPDX-License-Identifier: GPL-2.0-only
#include "measure/light_task.h"

#include "base/cpuset.h"
#include "base/file.h"
#include "base/format.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "measure/forked.h"
#include "measure/load.h"
#include "perf/core.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace memweir {
namespace {

constexpr Bytes step_size = 16 * KiB;
constexpr Nanoseconds pause_between_steps = 5 * millisecond;

// Each has one writer, since the task may be held between any two instructions.
struct Shared {
    std::atomic<Nanoseconds> since = 0; // the parent's
    std::atomic<Nanoseconds> due = 0;   // of the next step; 0 until the buffer is warm
    std::atomic<Nanoseconds> longest = 0;
    std::atomic<Nanoseconds> longest_since = 0;
};

// A cgroup that hands controllers down, such as a slice, takes no process itself.
bool enter_cgroup(const std::string& folder)
{
    try {
        write_value(folder + "/cgroup.procs", "0");
        return true;
    } catch (const SystemError& error) {
        return error.code() == EBUSY &&
               std::ranges::any_of(list_directory(folder), [&](const std::string& name) {
                   return enter_cgroup(fmt::format("{}/{}", folder, name));
               });
    }
}

// Returns only if it cannot be placed.
void work(Shared& shared, const CpuList& cpus, const std::string& folder, Bytes size)
{
    // One of them is the experiment, which must end with the parent.
    for (const std::string& name : list_directory("/proc/self/fd")) {
        close(std::stoi(name));
    }
    prctl(PR_SET_NAME, "memweir-light");
    const sched_param normal{};
    sched_setscheduler(0, SCHED_OTHER, &normal);
    setpriority(PRIO_PROCESS, 0, 0);
    prctl(PR_SET_TIMERSLACK, 1);

    move_to({cpus.back()});
    // First, so that the buffer does not count against the cgroup's memory.
    LoadBuffer buffer(Pattern::read, size, core_of(cpus.back()).line_size);
    if (!folder.empty()) {
        if (!enter_cgroup(folder)) {
            return;
        }
        pin_to(cpus);
    }
    for (Nanoseconds due = now();;) {
        shared.due = due;
        sleep_until(due);
        buffer.run(step_size / buffer.line_size());
        const Nanoseconds end = now();
        const Nanoseconds since = shared.since;
        const Nanoseconds before = shared.longest_since == since ? shared.longest.load() : 0;
        shared.longest = std::max(before, end - std::max(due, since));
        shared.longest_since = since;
        due = end + pause_between_steps;
    }
}

} // namespace

struct LightTask::State {
    std::shared_ptr<Shared> shared = make_inherited<Shared>();
    pid_t pid = 0; // 0 once it is gone

    bool runs()
    {
        pid = pid > 0 && waitpid(pid, nullptr, WNOHANG) == 0 ? pid : 0;
        return pid > 0;
    }

    ~State()
    {
        if (runs()) {
            kill(pid, SIGKILL);
            TEMP_FAILURE_RETRY(waitpid(pid, nullptr, 0));
        }
    }
};

LightTask::LightTask(const CpuList& cpus, const std::string& folder, std::optional<Bytes> size)
    : state_(std::make_unique<State>())
{
    require_memory(Pattern::read, size, {cpus.back()});
    state_->pid = start_forked([&] {
        work(*state_->shared, cpus, folder,
             size.value_or(default_buffer_size(Pattern::read, cpus.back())));
    });
    while (state_->shared->due == 0 && state_->runs()) {
        pause_for(millisecond);
    }
    restart();
}

LightTask::~LightTask() = default;

void LightTask::restart()
{
    state_->shared->since = now();
}

std::optional<Nanoseconds> LightTask::longest_hold()
{
    if (!state_->runs()) {
        return std::nullopt;
    }
    const Shared& shared = *state_->shared;
    const Nanoseconds time = now();
    const Nanoseconds since = shared.since;
    const Nanoseconds under_way = time - std::max(shared.due.load(), since);
    return std::max(under_way, shared.longest_since == since ? shared.longest.load() : 0);
}

int LightTask::pid() const
{
    return state_->pid;
}

} // namespace memweir
