// SPDX-License-Identifier: GPL-2.0-only
// A killed process cleans up nothing, so a keeper stands between us and each command.  It adopts
// the command's orphans, and kills them all when our end of its socket closes.  It sends us the
// PID (or -errno, or 0 for CPUs out of reach), and then the Exit.  We send it signals for the
// command, or 0 to let all be.
#include "base/process.h"

#include "base/cpuset.h"
#include "base/error.h"
#include "base/format.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/text.h"

#include <cerrno>
#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <set>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace memweir {
namespace {

std::vector<char*> argument_vector(const std::vector<std::string>& command)
{
    std::vector<char*> words(command.size() + 1);
    for (std::size_t i = 0; i < command.size(); i++) {
        words[i] = const_cast<char*>(command[i].c_str());
    }
    return words;
}

[[noreturn]] void cannot_run(const std::string& program, int code)
{
    throw SystemError("cannot run " + quote(program), code,
                      "check its name and PATH; for shell syntax use: sh -c '...'");
}

template <typename Message>
void tell(int channel, const Message& message)
{
    send(channel, &message, sizeof(message), MSG_NOSIGNAL);
}

template <typename Message>
bool hear(int channel, Message& message)
{
    return TEMP_FAILURE_RETRY(recv(channel, &message, sizeof(message), 0)) == sizeof(message);
}

// The PID, or -errno.  posix_spawn() cannot ask for a signal at the parent's death.
[[gnu::noinline]] int spawn(char* const* words, pid_t group, const sigset_t& mask)
{
    volatile int code = 0;
    const pid_t child = vfork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setpgid(0, group);
        sigprocmask(SIG_SETMASK, &mask, nullptr);
        execvp(words[0], words);
        code = errno;
        _exit(127);
    }
    return child < 0 ? -errno : code != 0 ? -code : child;
}

std::vector<pid_t> own_children()
{
    const std::string own = fmt::format("\nPPid:\t{}\n", getpid());
    std::vector<pid_t> children;
    for (const std::string& name : list_directory("/proc")) {
        const auto pid = static_cast<pid_t>(to_unsigned(name).value_or(0));
        const auto status = pid > 0 ? read_value("/proc/" + name + "/status") : std::nullopt;
        if (status && status->find(own) != std::string::npos) {
            children.push_back(pid);
        }
    }
    return children;
}

// Reaps those that have ended.
bool children_left()
{
    pid_t ended = 0;
    while ((ended = waitpid(-1, nullptr, WNOHANG)) > 0) {
    }
    return ended == 0;
}

// SIGTERM goes to the command's group, and to each orphan outside it as it falls to us.  None gets
// it twice, which many programs take as the order to drop everything.  Returns whether all ended.
bool terminate_descendants(pid_t command, bool running, Nanoseconds grace)
{
    std::set<pid_t> told;
    const auto ask = [&](pid_t whom) {
        if (told.insert(whom).second) {
            kill(whom, SIGTERM);
            kill(whom, SIGCONT);
        }
    };
    if (running) {
        ask(-command);
    }
    sigset_t deaths;
    sigemptyset(&deaths);
    sigaddset(&deaths, SIGCHLD);
    for (const Nanoseconds start = now(); children_left();) {
        const Nanoseconds rest = grace - (now() - start);
        if (rest <= 0) {
            return false;
        }
        for (const pid_t pid : own_children()) {
            ask(getpgid(pid) == command ? -command : pid);
        }
        // No signal tells us of an orphan whose parent was not our child.
        const timespec limit = to_timespec(std::min(rest, 100 * millisecond));
        sigtimedwait(&deaths, nullptr, &limit);
    }
    return true;
}

// Each death hands us the next generation.  Ends when none is left that we may kill.
void kill_descendants()
{
    for (int killed = 1; killed > 0 && children_left();) {
        killed = 0;
        for (const pid_t pid : own_children()) {
            killed += kill(pid, SIGKILL) == 0 ? 1 : 0;
        }
        for (int i = 0; i < killed; i++) {
            waitpid(-1, nullptr, 0);
        }
    }
}

// Returns false if the grace was not enough.
bool keep(int channel, char* const* words, const ChildOptions& options) noexcept
{
    sigset_t blocked, mask;
    sigfillset(&blocked);
    sigprocmask(SIG_SETMASK, &blocked, &mask);
    std::signal(SIGCHLD, SIG_DFL);
    // Out of the reach of whoever kills memweirctl by its name or its group.
    const pid_t group = options.foreground ? getpgrp() : 0;
    setpgid(0, 0);
    prctl(PR_SET_NAME, "memweir-keeper");
    const bool adopts = prctl(PR_SET_CHILD_SUBREAPER, 1) == 0; // from Linux 3.4

    channel = channel > 2 ? channel : fcntl(channel, F_DUPFD_CLOEXEC, 3);
    dup2(options.input, 0);
    dup2(options.output, 1);
    dup2(options.errors, 2);
    for (const std::string& name : list_directory("/proc/self/fd")) {
        if (const int fd = std::stoi(name); fd != channel && fcntl(fd, F_GETFD) == FD_CLOEXEC) {
            close(fd);
        }
    }
    for (const std::string& setting : options.environment) {
        putenv(const_cast<char*>(setting.c_str()));
    }
    try {
        if (!options.cpus.empty()) {
            move_to(options.cpus);
        }
    } catch (const Error&) {
        tell(channel, 0);
        return true;
    }
    pollfd watched[] = {{channel, POLLIN, 0}, {signalfd(-1, &blocked, SFD_CLOEXEC), POLLIN, 0}};
    const Nanoseconds start = now();
    const int child = watched[1].fd < 0 ? -errno : spawn(words, group, mask);
    tell(channel, child);
    for (const int fd : {0, 1, 2}) {
        close(fd);
    }

    bool running = child > 0;
    for (int number = 0; poll(watched, 2, -1) >= 0;) {
        if (signalfd_siginfo info; watched[1].revents != 0) {
            TEMP_FAILURE_RETRY(read(watched[1].fd, &info, sizeof(info)));
        }
        for (int raw = 0, ended = 0; (ended = waitpid(-1, &raw, WNOHANG)) > 0;) {
            if (running && ended == child) {
                const int by = WIFSIGNALED(raw) ? WTERMSIG(raw) : 0;
                tell(channel, Child::Exit{by ? 128 + by : WEXITSTATUS(raw), by, now() - start});
                running = false;
            }
        }
        if (watched[0].revents == 0) {
            continue;
        }
        if (!hear(channel, number)) {
            break;
        }
        if (number == 0) {
            return true;
        }
        if (running) {
            kill(child, number);
        }
    }
    const bool gently = child > 0 && options.grace > 0;
    const bool in_time = !gently || terminate_descendants(child, running, options.grace);
    // Once the command has been reaped, its number may be another's.
    if (child > 0 && ((running && !gently) || !adopts)) {
        kill(-child, SIGKILL);
    }
    kill_descendants();
    return in_time;
}

} // namespace

void execute(const std::vector<std::string>& command)
{
    execvp(command[0].c_str(), argument_vector(command).data());
    cannot_run(command[0], errno);
}

Child::Child(const std::vector<std::string>& command, const ChildOptions& options)
    : foreground_(options.foreground)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        cannot_run(command[0], errno);
    }
    channel_ = UniqueFd(ends[0]);
    const std::vector<char*> words = argument_vector(command);
    keeper_ = fork();
    if (keeper_ == 0) {
        close(ends[0]);
        _exit(keep(ends[1], words.data(), options) ? 0 : 1);
    }
    pid_ = keeper_ < 0 ? -errno : -ECHILD;
    close(ends[1]);
    if (!hear(channel_.get(), pid_) || pid_ <= 0) {
        end();
        if (pid_ == 0) {
            throw Error("cannot run " + quote(command[0]) + " on " + name_cpus(options.cpus),
                        "choose online CPUs of one cpuset; only root can enter another");
        }
        cannot_run(command[0], -pid_);
    }
}

Child::~Child()
{
    end();
}

bool Child::end()
{
    if (foreground_ && pid_ > 0) {
        signal(wait() ? 0 : SIGTERM);
        for (const Nanoseconds last = now() + 2 * second; now() < last && !wait(last - now());) {
        }
    }
    shutdown(channel_.get(), SHUT_RDWR);
    int status = 0;
    if (const pid_t keeper = std::exchange(keeper_, 0); keeper > 0) {
        TEMP_FAILURE_RETRY(waitpid(keeper, &status, 0));
    }
    return !WIFEXITED(status) || WEXITSTATUS(status) == 0;
}

void Child::signal(int number) const
{
    tell(channel_.get(), number);
}

std::optional<Child::Exit> Child::wait(Nanoseconds timeout)
{
    pollfd ready{channel_.get(), POLLIN, 0};
    const timespec limit = to_timespec(std::max<Nanoseconds>(timeout, 0));
    if (!exit_ && ppoll(&ready, 1, &limit, nullptr) > 0) {
        // If somebody killed the keeper, the command died with it.
        hear(ready.fd, exit_.emplace(Exit{128 + SIGKILL, SIGKILL, 0}));
    }
    return exit_;
}

Child::Exit Child::finish()
{
    for (;;) {
        const auto exit = wait(second);
        throw_if_interrupted();
        if (exit) {
            return *exit;
        }
    }
}

} // namespace memweir
