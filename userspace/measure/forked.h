// SPDX-License-Identifier: GPL-2.0-only
// Work in a copy of this process, for what threads cannot have apart: a cpuset, or a cgroup.
#pragma once

#include "base/error.h"

#include <cerrno>
#include <csignal>
#include <functional>
#include <memory>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

namespace memweir {

// Memory that such a copy shares with us.
template <typename T>
std::shared_ptr<T> make_inherited()
{
    void* map = mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (map == MAP_FAILED) {
        throw SystemError("cannot share memory with a helper process", errno);
    }
    return {new (map) T(), [](T* object) { munmap(object, sizeof(T)); }};
}

// The copy ends with the calling thread, and fails if `work` throws.
inline pid_t start_forked(const std::function<void()>& work)
{
    const pid_t parent = getpid();
    const pid_t pid = fork();
    if (pid < 0) {
        throw SystemError("cannot start a helper process", errno);
    }
    if (pid > 0) {
        return pid;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    try {
        if (getppid() == parent) {
            work();
        }
    } catch (...) {
        _exit(EXIT_FAILURE);
    }
    _exit(EXIT_SUCCESS);
}

} // namespace memweir
