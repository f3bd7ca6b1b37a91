// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"

#include <cerrno>
#include <cstring>

namespace memweir {
namespace {

// Whatever the caller had in mind, these have a cure of their own.
std::string fitting(int code, const std::string& cure)
{
    return code == EMFILE   ? "this process is out of descriptors: raise 'ulimit -n'"
           : code == ENFILE ? "the system is out of descriptors: raise fs.file-max"
                            : cure;
}

} // namespace

SystemError::SystemError(const std::string& action, int code, const std::string& cure)
    : Error(action + ": " + std::strerror(code), fitting(code, cure)), code_(code)
{
}

} // namespace memweir
