// SPDX-License-Identifier: GPL-2.0-only
#include "trace/format/container.h"

#include "base/error.h"
#include "base/format.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace memweir::trace {
namespace {

static_assert(std::endian::native == std::endian::little);

// An entry starts with 5 bits that give its length in words, or one of these, and 27 bits of time.
constexpr std::uint32_t long_entry = 0;
constexpr std::uint32_t padding = 29;
constexpr std::uint32_t time_extend = 30;
constexpr std::uint32_t time_stamp = 31;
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
    // Recordings hold kernel addresses and other users' arguments.
    fd_ = UniqueFd(path == "-" ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                               : open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
                                      S_IRUSR | S_IWUSR));
    if (!fd_) {
        const int code = errno;
        throw SystemError("cannot write to " + path_, code);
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
            throw SystemError("cannot write to " + path_, code);
        }
        rest.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(done, 0)));
    }
    buffer.clear();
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

bool PageCursor::next()
{
    lost = 0;
    while (!next_in_page()) {
        if (pages_.size() < page_header_size) {
            damaged |= !pages_.empty();
            return false;
        }
        const auto length = peek<std::uint32_t>(pages_, 8);
        time = peek<std::int64_t>(pages_) & (latest_time / 2 - 1);
        lost += peek<std::uint32_t>(pages_, 12);
        entries_ = pages_.substr(page_header_size, length);
        pages_.remove_prefix(page_header_size + entries_.size());
    }
    return true;
}

bool PageCursor::next_in_page()
{
    while (entries_.size() >= 4) {
        const auto header = peek<std::uint32_t>(entries_);
        const std::uint32_t type = header & 31;
        const Nanoseconds delta = header >> 5;
        const std::uint64_t word = peek<std::uint32_t>(entries_, 4);
        if (type == padding && delta == 0) {
            break;
        }
        const bool clock = type == time_extend || type == time_stamp;
        const std::uint64_t size = clock                                   ? 8
                                   : type == long_entry || type == padding ? 4 + (word + 3) / 4 * 4
                                                                           : 4 + 4 * type;
        const Nanoseconds high = clock ? static_cast<Nanoseconds>(word << delta_bits) : 0;
        const Nanoseconds then = (type == time_stamp ? 0 : time) + high + delta;
        if (size < 8 || size > entries_.size() || then >= latest_time) {
            damaged = true;
            break;
        }
        time = then;
        data = entries_.substr(0, size).substr(type == long_entry ? 8 : 4);
        entries_.remove_prefix(size);
        if (type < padding) {
            return true;
        }
    }
    entries_ = {};
    return false;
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
