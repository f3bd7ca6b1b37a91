// SPDX-License-Identifier: GPL-2.0-only
#include "control/device.h"

#include "base/error.h"
#include "control/module.h"

#include <cerrno>
#include <fcntl.h>
#include <memweir/uapi.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace memweir {
namespace {

UniqueFd open_as(const char* cure_if_denied)
{
    try {
        return open_file(MEMWEIR_DEVICE, O_RDWR);
    } catch (const SystemError& error) {
        const int code = error.code();
        const char* cure = code == EACCES   ? cure_if_denied
                           : code == EPERM  ? "let this container or service use the device"
                           : code == ENOENT ? "check that devtmpfs is mounted on /dev"
                                            : error.cure();
        throw SystemError("cannot open " MEMWEIR_DEVICE, code, cure);
    }
}

UniqueFd open_section(long scope)
{
    UniqueFd device =
        open_as("run it with sudo, or have root grant the device: chgrp GROUP " MEMWEIR_DEVICE
                " && chmod 660 " MEMWEIR_DEVICE);
    if (ioctl(device.get(), MEMWEIR_IOC_ENTER, scope) != 0) {
        throw SystemError("cannot enter a protected section", errno,
                          "the end of 'dmesg' may say why");
    }
    return device;
}

} // namespace

UniqueFd open_device(const Module& module)
{
    module.require_loaded();
    return open_as("run it again with sudo");
}

UniqueFd protect_family()
{
    return sealed_for_command(open_section(MEMWEIR_SCOPE_FAMILY).get());
}

UniqueFd protect_thread()
{
    return open_section(MEMWEIR_SCOPE_THREAD);
}

UniqueFd sealed_for_command(int fd)
{
    if (ioctl(fd, MEMWEIR_IOC_SEAL) != 0) {
        throw SystemError("cannot seal " MEMWEIR_DEVICE, errno, same_release);
    }
    // Scripts use 0 to 9, and shells the next few.
    for (const int lowest : {100, 10}) {
        if (UniqueFd copy(fcntl(fd, F_DUPFD, lowest)); copy) {
            return copy;
        }
    }
    throw SystemError("cannot pass " MEMWEIR_DEVICE " on", EMFILE, "raise the limit: ulimit -n");
}

} // namespace memweir
