// SPDX-License-Identifier: GPL-2.0-only
#include "control/protection.h"

#include "base/error.h"

#include <cerrno>
#include <fcntl.h>
#include <memweir/uapi.h>
#include <sys/ioctl.h>

namespace memweir {

UniqueFd protect_family()
{
    const UniqueFd device(open(MEMWEIR_DEVICE, O_RDWR | O_CLOEXEC));
    if (!device) {
        const int code = errno;
        throw SystemError("cannot open " MEMWEIR_DEVICE, code,
                          code == EACCES ? "run it with sudo, or have root grant the device: "
                                           "chgrp GROUP " MEMWEIR_DEVICE
                                           " && chmod 660 " MEMWEIR_DEVICE
                                         : "check that devtmpfs is mounted on /dev");
    }
    // A shell script may redirect 0 to 9, and so would end the section without knowing.
    UniqueFd inherited(fcntl(device.get(), F_DUPFD, 100));
    if (!inherited ||
        ioctl(inherited.get(), MEMWEIR_IOC_ENTER, static_cast<long>(MEMWEIR_SCOPE_FAMILY)) != 0) {
        const int code = errno;
        throw SystemError("cannot enter a protected section", code,
                          "the end of 'dmesg' may say why");
    }
    return inherited;
}

} // namespace memweir
