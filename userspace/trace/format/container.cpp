// SPDX-License-Identifier: GPL-2.0-only
#include "trace/format/container.h"

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <climits>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

extern "C" {
#include <kbuffer.h>
}

namespace memweir::trace {
namespace {

static_assert(std::endian::native == std::endian::little);

// An entry starts with 5 bits that give its length in words, or one of these, and 27 bits of time.
constexpr std::uint32_t long_entry = 0;
constexpr std::uint32_t padding = KBUFFER_TYPE_PADDING;
constexpr int delta_bits = 27;

constexpr std::size_t page_capacity = 4000;

} // namespace

void Sink::write_texts(Chunk type, std::initializer_list<std::string_view> texts)
{
    std::string payload;
    for (const std::string_view text : texts) {
        payload.append(text.substr(0, text.find('\0'))) += '\0';
    }
    payload.pop_back();
    write(type, payload);
}

Output::Output(const std::string& path) : path_(path == "-" ? "standard output" : path)
{
    struct stat old {};
    untouched_ = path != "-" && lstat(path.c_str(), &old) != 0;
    if (path != "-" && stat(path.c_str(), &old) == 0 && S_ISREG(old.st_mode) && old.st_size > 0 &&
        old.st_nlink > 0 && access(path.c_str(), W_OK) == 0) {
        put_earlier_aside();
    }
    // Recordings hold kernel addresses and other users' arguments.
    const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (earlier_.empty() ? O_TRUNC : O_EXCL);
    fd_ = UniqueFd(path == "-" ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                               : open(path_.c_str(), flags, S_IRUSR | S_IWUSR));
    if (!fd_) {
        const int code = errno;
        undo();
        throw SystemError("cannot write to " + printable(path_), code);
    }
    if (!earlier_.empty() && fchown(fd_.get(), old.st_uid, old.st_gid) == 0) {
        fchmod(fd_.get(), old.st_mode & 0777);
    }
}

Output::~Output()
{
    undo();
}

void Output::put_earlier_aside()
{
    char target[PATH_MAX];
    path_ = realpath(path_.c_str(), target) != nullptr ? target : path_;
    std::string aside = path_ + ".old.XXXXXX";
    const UniqueFd reserved(mkostemp(aside.data(), O_CLOEXEC));
    if (!reserved || rename(path_.c_str(), aside.c_str()) != 0) {
        const int code = errno;
        if (reserved) {
            unlink(aside.c_str());
        }
        throw SystemError("cannot keep the earlier " + printable(path_), code,
                          "empty or remove it, or choose another file with -o");
    }
    earlier_ = aside;
}

void Output::undo()
{
    if (!earlier_.empty()) {
        rename(earlier_.c_str(), path_.c_str());
    } else if (untouched_ && fd_) {
        unlink(path_.c_str());
    }
}

void Output::commit()
{
    flush();
    if (!earlier_.empty()) {
        // Some file systems tell of a full disk only now.
        if (fsync(fd_.get()) != 0) {
            const int code = errno;
            throw SystemError("cannot write to " + printable(path_), code);
        }
        unlink(std::exchange(earlier_, {}).c_str());
    }
}

void Output::write(std::string_view bytes)
{
    buffer += bytes;
    if (buffer.size() >= 64 * KiB) {
        flush();
    }
}

void Output::flush()
{
    if (!fd_) {
        return;
    }
    for (std::string_view rest = buffer; !rest.empty();) {
        const ssize_t done = ::write(fd_.get(), rest.data(), rest.size());
        const int code = errno;
        if (done < 0 && code != EINTR) {
            throw SystemError("cannot write to " + printable(path_), code,
                              code == ENOSPC ? "make room, or choose another file with -o" : "");
        }
        rest.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(done, 0)));
    }
    buffer.clear();
    untouched_ = false;
}

FileSink::FileSink(Output& output) : output_(output)
{
    output_.write(magic);
    append(output_.buffer, container_version);
}

void FileSink::write(Chunk type, std::string_view payload)
{
    append(output_.buffer, type);
    append(output_.buffer, static_cast<std::uint32_t>(payload.size()));
    output_.write(payload);
}

// A page has the layout of a 64-bit kernel's.  kbuffer's own cursor trusts the lengths in it, and
// never returns from some, so it decodes one entry at a time.
bool PageCursor::next()
{
    static kbuffer* const decoder = kbuffer_alloc(KBUFFER_LSIZE_8, KBUFFER_ENDIAN_LITTLE);
    for (lost = 0; !entries_.empty() || next_page();) {
        kbuffer_raw_info entry{0, 0, 0, const_cast<char*>(entries_.data())};
        const bool decoded = entries_.size() >= 8 &&
                             kbuffer_raw_get(decoder, const_cast<char*>(page_), &entry) != nullptr;
        const auto size =
            static_cast<std::size_t>(static_cast<char*>(entry.next) - entries_.data());
        const Nanoseconds then = (entry.type == KBUFFER_TYPE_TIME_STAMP ? 0 : time) +
                                 static_cast<Nanoseconds>(entry.delta);
        // Padding with no time fills the rest of the page.
        const bool rest = entries_.empty() || peek<std::uint32_t>(entries_) == padding;
        if (rest || !decoded || entry.length < 0 || size < 8 || size > entries_.size() ||
            then >= latest_time) {
            damaged |= !rest;
            entries_ = {};
            continue;
        }
        time = then;
        data = entries_.substr(0, size).substr(size - static_cast<std::size_t>(entry.length));
        entries_.remove_prefix(size);
        if (entry.type < KBUFFER_TYPE_PADDING) {
            return true;
        }
    }
    return false;
}

bool PageCursor::next_page()
{
    if (pages_.size() < page_header_size) {
        damaged |= !pages_.empty();
        return false;
    }
    page_ = pages_.data();
    time = peek<std::int64_t>(pages_) & (latest_time / 2 - 1);
    lost += peek<std::uint32_t>(pages_, 12);
    entries_ = pages_.substr(page_header_size, peek<std::uint32_t>(pages_, 8));
    pages_.remove_prefix(page_header_size + entries_.size());
    return true;
}

void PageWriter::add(Nanoseconds time, unsigned id, int tid, std::string_view fields)
{
    const auto words = static_cast<std::uint32_t>(2 + (fields.size() + 3) / 4);
    if (entries_.size() + std::size_t{4} * words > page_capacity ||
        (time - time_) >> delta_bits != 0) {
        end_page();
    }
    if (entries_.empty()) {
        page_time_ = time_ = time;
    }
    const auto delta = static_cast<std::uint32_t>(time - std::exchange(time_, time));
    append(entries_, delta << 5 | (words < padding ? words : long_entry));
    if (words >= padding) {
        append(entries_, 4 * words + 4);
    }
    append<std::uint32_t>(entries_, id);
    append<std::int32_t>(entries_, tid);
    entries_.append(fields).append((4 - fields.size() % 4) % 4, '\0');
    if (pages_.size() >= 128 * KiB) {
        flush();
    }
}

void PageWriter::note_loss(std::uint32_t events)
{
    end_page();
    lost_ += events;
}

void PageWriter::end_page()
{
    if (entries_.empty()) {
        return;
    }
    if (pages_.empty()) {
        append(pages_, stream_);
    }
    append(pages_, page_time_);
    append(pages_, static_cast<std::uint32_t>(entries_.size()));
    append(pages_, std::exchange(lost_, 0));
    pages_ += std::exchange(entries_, {});
}

void PageWriter::flush()
{
    end_page();
    if (!pages_.empty()) {
        sink_.write(Chunk::pages, std::exchange(pages_, {}));
    }
}

std::string make_format(std::string_view name, unsigned id,
                        std::initializer_list<std::string_view> fields)
{
    std::string format =
        fmt::format("name: {}\nID: {}\nformat:\n"
                    "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
                    "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
                    "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
                    "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n",
                    name, id);
    std::string pattern;
    std::string values;
    std::size_t offset = 8;
    for (const std::string_view field : fields) {
        const bool text = field.ends_with("comm");
        const std::size_t size = text ? 16 : 8;
        format += fmt::format("\tfield:{} {}{};\toffset:{};\tsize:{};\tsigned:1;\n",
                              text ? "char" : "s64", field, text ? "[16]" : "", offset, size);
        pattern += fmt::format("{}{}={}", offset > 8 ? " " : "", field, text ? "%s" : "%lld");
        values += fmt::format(", REC->{}", field);
        offset += size;
    }
    return fmt::format("{}\nprint fmt: \"{}\"{}\n", format, pattern, values);
}

} // namespace memweir::trace
