// SPDX-License-Identifier: GPL-2.0-only
// Files, with errors (SystemError) that name the path and the errno.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace memweir {

class UniqueFd {
public:
    explicit UniqueFd(int fd = -1) : fd_(fd) {}
    UniqueFd(UniqueFd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
    UniqueFd& operator=(UniqueFd&& other) noexcept
    {
        std::swap(fd_, other.fd_);
        return *this;
    }
    ~UniqueFd();

    [[nodiscard]] int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }

private:
    int fd_;
};

// Adds O_CLOEXEC.
UniqueFd open_file(const std::string& path, int flags);

// Refuses a file that is longer than `most` bytes, without reading the rest.
std::string read_file(const std::string& path, std::size_t most = 1 << 20);

// A sysfs or proc value without the space around it; nothing if it cannot be read.
std::optional<std::string> read_value(const std::string& path);

// One write() to a file that exists, as sysfs wants it.
void write_value(const std::string& path, std::string_view value);

// Takes the place of `path` only at commit(): readers, a full disk and a power cut leave the old
// file or the whole new one.  A device or a pipe is written directly.
class NewFile {
public:
    explicit NewFile(std::string path);
    NewFile(const NewFile&) = delete;
    NewFile& operator=(const NewFile&) = delete;
    ~NewFile();

    [[nodiscard]] int fd() const { return fd_.get(); }
    void write(std::string_view content);
    void commit();

private:
    std::string path_;
    std::string target_;    // empty for a device or a pipe
    std::string temporary_; // empty while the file has no name
    UniqueFd fd_;
};

void replace_file(const std::string& path, std::string_view content);

// Fails now if replace_file() would fail later, for commands that work long before they write.
void check_replaceable(const std::string& path);

bool exists(const std::string& path);
bool is_regular_file(const std::string& path);

// Sorted names; none if the directory cannot be read.
std::vector<std::string> list_directory(const std::string& path);

} // namespace memweir
