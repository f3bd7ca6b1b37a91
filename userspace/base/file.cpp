// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"

#include "base/denial.h"
#include "base/error.h"
#include "base/format.h"
#include "base/machine.h"
#include "base/text.h"

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace memweir {
namespace {

[[noreturn]] void fail(int code, std::string_view verb, const std::string& path)
{
    const char* cure = "";
    if (code == EACCES || code == EPERM) {
        cure =
            geteuid() != 0 ? "run as root, or as a user who has access to it" : cure_for_denial();
    } else if (code == ENOSPC || code == EDQUOT || code == EROFS) {
        cure = code == EROFS ? "choose a writable place" : "make room, or choose another place";
    } else if (code == ENOENT || code == ENOTDIR || code == EISDIR) {
        cure = "check the path";
    }
    throw SystemError(fmt::format("cannot {} {}", verb, printable(path)), code, cure);
}

// Then nothing is known about the file, and "it is not there" would be a wrong answer.
bool out_of_descriptors(int code)
{
    return code == EMFILE || code == ENFILE;
}

void write_all(int fd, std::string_view content, const std::string& path)
{
    while (!content.empty()) {
        const ssize_t done = write(fd, content.data(), content.size());
        if (done < 0 && errno != EINTR) {
            fail(errno, "write", path);
        }
        content.remove_prefix(done < 0 ? 0 : static_cast<std::size_t>(done));
    }
}

// A rename must replace what a symbolic link points at, not the link.
std::string follow_links(const std::string& path)
{
    char resolved[PATH_MAX];
    return realpath(path.c_str(), resolved) != nullptr ? resolved : path;
}

std::string folder_of(const std::string& path)
{
    return path.substr(0, path.rfind('/') + 1) + ".";
}

std::string name_beside(const std::string& path)
{
    return fmt::format("{}memweir-{}-{}", folder_of(path), getpid(), now());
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
    } catch (const SystemError& error) {
        if (out_of_descriptors(error.code())) {
            throw;
        }
        return std::nullopt;
    }
}

void write_value(const std::string& path, std::string_view value)
{
    write_all(open_file(path, O_WRONLY | O_TRUNC).get(), value, path);
}

NewFile::NewFile(std::string path) : path_(std::move(path))
{
    struct stat old {};
    const bool existed = stat(path_.c_str(), &old) == 0;
    if (existed && !S_ISREG(old.st_mode)) {
        fd_ = open_file(path_, O_WRONLY);
        return;
    }
    check_replaceable(path_);
    target_ = follow_links(path_);
    // With no name, it leaves nothing behind if we are killed.  It gets one through /proc.
    if (exists("/proc/self/fd")) {
        fd_ = UniqueFd(open(folder_of(target_).c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666));
    }
    if (!fd_) {
        const std::string name = name_beside(target_);
        fd_ = open_file(name, O_RDWR | O_CREAT | O_EXCL);
        temporary_ = name;
    }
    if (existed) {
        fchmod(fd(), old.st_mode & 0777);
    }
}

NewFile::~NewFile()
{
    unlink(temporary_.c_str());
}

void NewFile::write(std::string_view content)
{
    write_all(fd(), content, path_);
}

void NewFile::commit()
{
    if (target_.empty()) {
        return;
    }
    const bool named = !temporary_.empty();
    const std::string self = fmt::format("/proc/self/fd/{}", fd());
    temporary_ = named ? temporary_ : name_beside(target_);
    if (fsync(fd()) != 0 ||
        (!named &&
         linkat(AT_FDCWD, self.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) ||
        rename(temporary_.c_str(), target_.c_str()) != 0) {
        fail(errno, "write", path_);
    }
}

void replace_file(const std::string& path, std::string_view content)
{
    NewFile file(path);
    file.write(content);
    file.commit();
}

void check_replaceable(const std::string& path)
{
    struct stat old {};
    std::string place = follow_links(path);
    if (stat(path.c_str(), &old) != 0 || S_ISREG(old.st_mode)) {
        place = folder_of(place);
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
    } else if (out_of_descriptors(errno)) {
        fail(errno, "list", path);
    }
    std::sort(names.begin(), names.end());
    return names;
}

} // namespace memweir
