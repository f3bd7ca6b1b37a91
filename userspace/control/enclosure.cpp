// SPDX-License-Identifier: GPL-2.0-only
// The limits are a request, whose descriptor is in two places.  The command inherits one copy.  A
// keeper outside the cgroup has the other, since programs close descriptors that they do not know,
// and removes the cgroup once it is empty.
#include "control/enclosure.h"

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "control/device.h"
#include "control/request.h"

#include <cerrno>
#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

namespace memweir {
namespace {

constexpr std::string_view prefix = "memweir-run-";

// The kernel refuses to remove a cgroup that has tasks.
void remove_tree(const std::string& folder)
{
    if (rmdir(folder.c_str()) != 0 && errno == EBUSY) {
        for (const std::string& name : list_directory(folder)) {
            remove_tree(fmt::format("{}/{}", folder, name));
        }
        rmdir(folder.c_str());
    }
}

// What was left by keepers that were killed.
void remove_stale(const std::string& parent)
{
    for (const std::string& name : list_directory(parent)) {
        const std::string path = fmt::format("{}/{}", parent, name);
        if (name.starts_with(prefix) &&
            !exists(fmt::format("/proc/{}", split(name.substr(prefix.size()), '-').front()))) {
            rmdir(path.c_str());
        }
    }
}

// An earlier command with our PID may have left children.
std::string unused_name(const std::string& parent)
{
    std::string name = fmt::format("{}{}", prefix, getpid());
    for (int count = 2; exists(fmt::format("{}/{}", parent, name)); count++) {
        name = fmt::format("{}{}-{}", prefix, getpid(), count);
    }
    return name;
}

void wait_until_empty(const std::string& folder)
{
    const UniqueFd events(open((folder + "/cgroup.events").c_str(), O_RDONLY | O_CLOEXEC));
    pollfd changed{events.get(), POLLPRI, 0};
    char text[256];
    for (ssize_t size = 0; (size = pread(events.get(), text, sizeof(text), 0)) > 0;) {
        if (std::string_view(text, size).find("populated 1") == std::string_view::npos) {
            return;
        }
        // If another removes the cgroup at once, the kernel drops the notice that it had put off.
        poll(&changed, 1, 1000);
    }
}

// `started` closes when the command is in the cgroup, or never will be.
[[noreturn]] void keep(const std::string& folder, int request, int started) noexcept
{
    prctl(PR_SET_NAME, "memweir-keeper");
    std::ignore = chdir("/");
    for (const std::string& name : list_directory("/proc/self/fd")) {
        if (const int fd = std::stoi(name); fd != request && fd != started) {
            close(fd);
        }
    }
    char nothing = 0;
    std::ignore = TEMP_FAILURE_RETRY(read(started, &nothing, 1));
    wait_until_empty(folder);
    close(request);
    remove_tree(folder);
    _exit(0);
}

// A grandchild, or a command that waits for all its children would wait for ever.
UniqueFd start_keeper(const std::string& folder, int request)
{
    int ends[2] = {-1, -1};
    const pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0) {
        sigset_t all;
        sigfillset(&all);
        sigprocmask(SIG_SETMASK, &all, nullptr);
        setsid();
        const pid_t keeper = fork();
        if (keeper == 0) {
            keep(folder, request, ends[0]);
        }
        _exit(keeper < 0 ? errno : 0);
    }
    const int code = errno;
    const UniqueFd theirs(ends[0]);
    UniqueFd ours(ends[1]);
    int status = 0;
    if (child > 0) {
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    }
    if (child < 0 || status != 0) {
        throw SystemError("cannot start a process", child < 0 ? code : WEXITSTATUS(status),
                          "check 'ulimit -u -n', and the cgroup's pids.max");
    }
    return ours;
}

} // namespace

std::array<UniqueFd, 2> enclose(const Module& module, const KnobValues& limits)
{
    Request request(module, Request::Kind::addition);
    const Group own = cgroup_of(getpid()).value_or(Group("/"));
    const std::string parent = cgroup_folder(own);
    remove_stale(parent);
    const std::string name = unused_name(parent);
    const std::string folder = parent + '/' + name;
    const Group group(parse_cgroup_path(own.path + '/' + name));
    Settings settings;
    for (const auto& [knob, value] : limits) {
        settings.put(*knob, group, value);
    }

    UniqueFd started = start_keeper(folder, request.fd());
    if (mkdir(folder.c_str(), 0755) != 0) {
        const int code = errno;
        throw SystemError("cannot make " + printable(folder), code,
                          code == EAGAIN ? "raise cgroup.max.descendants or cgroup.max.depth"
                                         : "run it as root, where the cgroups are writable");
    }
    request.ask(settings);
    UniqueFd inherited = sealed_for_command(request.fd());
    write_value(folder + "/cgroup.procs", "0");
    return {std::move(started), std::move(inherited)};
}

} // namespace memweir
