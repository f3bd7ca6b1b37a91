// SPDX-License-Identifier: GPL-2.0-only
// The library reports every failure by throwing one of these; only main() prints them.
#pragma once

#include <stdexcept>
#include <string>

namespace memweir {

// what() is the cause.  The cure is what the user can do about it, and may be empty.
class Error : public std::runtime_error {
public:
    explicit Error(const std::string& cause, const std::string& cure = {})
        : std::runtime_error(cause), cure_(cure)
    {
    }
    [[nodiscard]] const char* cure() const noexcept { return cure_.what(); }

private:
    std::runtime_error cure_; // a string whose copy cannot throw
};

// Text that the user typed is wrong, whatever the state of the machine.  Exit status 2.
class UsageError : public Error {
public:
    using Error::Error;
};

// A failed system call: "cannot open /x: No such file or directory".
class SystemError : public Error {
public:
    SystemError(const std::string& action, int code, const std::string& cure = {});
    [[nodiscard]] int code() const noexcept { return code_; }

private:
    int code_;
};

} // namespace memweir
