// SPDX-License-Identifier: GPL-2.0-only
#include "base/process.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "base/machine.h"
#include "base/text.h"

#include <cerrno>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace memweir {
namespace {

std::vector<char*> argument_vector(const std::vector<std::string>& command)
{
    std::vector<char*> words;
    words.reserve(command.size() + 1);
    for (const std::string& word : command) {
        words.push_back(const_cast<char*>(word.c_str()));
    }
    words.push_back(nullptr);
    return words;
}

[[noreturn]] void cannot_run(const std::string& program, int code)
{
    throw SystemError("cannot run " + quote(program), code,
                      "check its name and PATH; for shell syntax use: sh -c '...'");
}

// In a process group of its own, so that its children can be killed with it.
pid_t spawn(const std::vector<std::string>& command, bool show_output)
{
    const UniqueFd null = open_file("/dev/null", O_RDWR);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, null.get(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, show_output ? STDERR_FILENO : null.get(),
                                     STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

    pid_t child = 0;
    const int code = posix_spawnp(&child, command[0].c_str(), &files, &attributes,
                                  argument_vector(command).data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (code != 0) {
        cannot_run(command[0], code);
    }
    return child;
}

} // namespace

void execute(const std::vector<std::string>& command)
{
    execvp(command[0].c_str(), argument_vector(command).data());
    cannot_run(command[0], errno);
}

Nanoseconds time_command(const std::vector<std::string>& command, const CpuList& cpus,
                         bool show_output)
{
    // The child inherits it; and on a held core we would see it end late.
    pin_to(cpus);
    throw_if_interrupted();
    const Nanoseconds start = now();
    const pid_t child = spawn(command, show_output);
    int status = 0;
    do {
        if (pending_interrupt() != 0) {
            kill(-child, SIGKILL);
        }
    } while (waitpid(child, &status, 0) < 0 && errno == EINTR);
    const Nanoseconds elapsed = now() - start;

    throw_if_interrupted();
    if (status != 0) {
        throw Error(WIFEXITED(status) ? fmt::format("{} failed with exit status {}",
                                                    quote(command[0]), WEXITSTATUS(status))
                                      : fmt::format("{} was killed: {}", quote(command[0]),
                                                    strsignal(WTERMSIG(status))),
                    "it must succeed on every run; --verbose shows its output");
    }
    return elapsed;
}

} // namespace memweir
