// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"

#include "base/error.h"
#include "base/text.h"

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

namespace memweir {
namespace {

[[noreturn]] void fail(int code, std::string_view verb, const std::string& path)
{
    const char* cure = "";
    if (code == EACCES || code == EPERM) {
        cure = "run as root, or as a user who has access to it";
    } else if (code == ENOENT || code == ENOTDIR || code == EISDIR) {
        cure = "check the path";
    }
    throw SystemError(fmt::format("cannot {} {}", verb, printable(path)), code, cure);
}

bool write_all(int fd, std::string_view content)
{
    while (!content.empty()) {
        const ssize_t done = write(fd, content.data(), content.size());
        if (done < 0 && errno != EINTR) {
            return false;
        }
        content.remove_prefix(done < 0 ? 0 : static_cast<std::size_t>(done));
    }
    return true;
}

// A rename must replace what a symbolic link points at, not the link.
std::string follow_links(const std::string& path)
{
    char resolved[PATH_MAX];
    return realpath(path.c_str(), resolved) != nullptr ? resolved : path;
}

} // namespace

UniqueFd::~UniqueFd()
{
    if (fd_ >= 0) {
        close(fd_);
    }
}

UniqueFd open_file(const std::string& path, int flags)
{
    UniqueFd fd(open(path.c_str(), flags | O_CLOEXEC, 0666));
    if (!fd) {
        fail(errno, "open", path);
    }
    return fd;
}

std::string read_file(const std::string& path, std::size_t most)
{
    const UniqueFd fd = open_file(path, O_RDONLY);
    std::string content;
    char block[4096];
    while (const ssize_t got = read(fd.get(), block, sizeof(block))) {
        if (got < 0 && errno != EINTR) {
            fail(errno, "read", path);
        }
        content.append(block, got < 0 ? 0 : static_cast<std::size_t>(got));
        if (content.size() > most) {
            throw Error(fmt::format("{} is larger than {} bytes", printable(path), most),
                        "check that it is the right file");
        }
    }
    return content;
}

std::optional<std::string> read_value(const std::string& path)
{
    try {
        return std::string(trim(read_file(path)));
    } catch (const SystemError&) {
        return std::nullopt;
    }
}

void write_value(const std::string& path, std::string_view value)
{
    const UniqueFd fd = open_file(path, O_WRONLY | O_TRUNC);
    if (!write_all(fd.get(), value)) {
        fail(errno, "write", path);
    }
}

void replace_file(const std::string& path, std::string_view content)
{
    struct stat old {};
    const bool existed = stat(path.c_str(), &old) == 0;
    if (existed && !S_ISREG(old.st_mode)) {
        write_value(path, content); // a device or a pipe must stay one
        return;
    }
    const std::string target = follow_links(path);
    std::string temporary = target + ".XXXXXX";
    const UniqueFd fd(mkostemp(temporary.data(), O_CLOEXEC));
    if (!fd) {
        fail(errno, "write", path);
    }
    const mode_t mask = umask(0);
    umask(mask);
    if (fchmod(fd.get(), existed ? old.st_mode & 0777 : 0666 & ~mask) != 0 ||
        !write_all(fd.get(), content) || fsync(fd.get()) != 0 ||
        rename(temporary.c_str(), target.c_str()) != 0) {
        const int code = errno;
        unlink(temporary.c_str());
        fail(code, "write", path);
    }
}

void check_replaceable(const std::string& path)
{
    struct stat old {};
    std::string place = follow_links(path);
    if (stat(path.c_str(), &old) != 0 || S_ISREG(old.st_mode)) {
        place = place.substr(0, place.rfind('/') + 1) + ".";
    }
    if (path.empty() || S_ISDIR(old.st_mode)) {
        fail(path.empty() ? ENOENT : EISDIR, "write", path);
    }
    if (access(place.c_str(), W_OK) != 0) {
        fail(errno, "write", path);
    }
}

bool exists(const std::string& path)
{
    return access(path.c_str(), F_OK) == 0;
}

bool is_regular_file(const std::string& path)
{
    struct stat info {};
    return stat(path.c_str(), &info) == 0 && S_ISREG(info.st_mode);
}

std::vector<std::string> list_directory(const std::string& path)
{
    std::vector<std::string> names;
    if (DIR* directory = opendir(path.c_str())) {
        while (const dirent* entry = readdir(directory)) {
            const std::string_view name = entry->d_name;
            if (name != "." && name != "..") {
                names.emplace_back(name);
            }
        }
        closedir(directory);
    }
    std::sort(names.begin(), names.end());
    return names;
}

} // namespace memweir
