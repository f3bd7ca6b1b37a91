// SPDX-License-Identifier: GPL-2.0-only
#include "trace/record/processes.h"

#include "base/error.h"
#include "base/format.h"
#include "base/machine.h"
#include "base/text.h"
#include "trace/record/symbols.h"

#include <algorithm>
#include <linux/perf_event.h>
#include <unistd.h>

namespace memweir::trace {
namespace {

constexpr Nanoseconds sample_interval = 100 * millisecond;
constexpr std::size_t most_addresses = 1 << 20;

// The kernel hands out ids from the bottom.
constexpr unsigned system_memory_id = 65001;
constexpr unsigned process_memory_id = 65002;
constexpr unsigned user_time_id = 65003;

std::string proc(int pid, std::string_view file)
{
    try {
        return read_file(fmt::format("/proc/{}/{}", pid, file), 64 * MiB);
    } catch (const Error&) {
        return ""; // it has ended
    }
}

std::uint64_t number_at(const std::vector<std::string_view>& words, std::size_t index,
                        int base = 10)
{
    return index < words.size() ? to_unsigned(trim(words[index]), base).value_or(0) : 0;
}

// From the line "KEY:   12 kB".
Bytes size_in(std::string_view text, std::string_view key)
{
    const std::size_t at = text.find(fmt::format("\n{}:", key));
    return at == text.npos
               ? 0
               : KiB * number_at(split(trim(text.substr(at + key.size() + 2, 32)), ' '), 0);
}

std::string pack(std::initializer_list<std::uint64_t> numbers)
{
    std::string fields;
    for (const std::uint64_t number : numbers) {
        append(fields, number);
    }
    return fields;
}

std::string text_at(std::string_view record, std::size_t offset)
{
    record.remove_prefix(std::min(offset, record.size()));
    return std::string(record.substr(0, record.find('\0')));
}

} // namespace

Processes::Processes(Sink& sink, bool sample_memory)
    : sink_(sink), events_(sink, recorder_stream), sample_memory_(sample_memory)
{
    for (const std::string& format :
         {make_format("system_memory", system_memory_id,
                      {"free_bytes", "available_bytes", "slab_bytes"}),
          make_format("process_memory", process_memory_id, {"resident_bytes", "data_bytes"}),
          make_format("user_time", user_time_id, {"cpu", "user_ns"})}) {
        sink.write_texts(Chunk::format, {"recorder", format});
    }
    perf_event_attr attr{};
    attr.size = PERF_ATTR_SIZE_VER3;
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = PERF_COUNT_SW_DUMMY;
    attr.sample_type = PERF_SAMPLE_TIME;
    attr.mmap = attr.comm = attr.task = attr.sample_id_all = attr.use_clockid = 1;
    attr.clockid = CLOCK_MONOTONIC;
    for (const unsigned cpu : online_cpus()) {
        rings_.emplace_back(attr, cpu);
    }
    for (const std::string& name : list_directory("/proc")) {
        if (const auto pid = to_unsigned(name)) {
            adopt(static_cast<int>(*pid));
        }
    }
}

void Processes::adopt(int pid)
{
    for (const std::string& tid : list_directory(fmt::format("/proc/{}/task", pid))) {
        const std::string name = proc(pid, "task/" + tid + "/comm");
        sink_.write_texts(Chunk::task, {tid, std::to_string(pid), name.substr(0, name.size() - 1)});
    }
    char path[4096];
    const ssize_t length = readlink(fmt::format("/proc/{}/exe", pid).c_str(), path, sizeof(path));
    if (length <= 0) {
        return; // a kernel thread
    }
    Known& known = known_[pid];
    known.path.assign(path, static_cast<std::size_t>(length));
    const std::string maps = proc(pid, "maps");
    for (const std::string_view line : split(maps, '\n')) {
        const auto words = split(line, ' ');
        const std::size_t name = line.find_first_of("/[");
        if (words.size() > 5 && words[1].find('x') != line.npos && name != line.npos) {
            const auto range = split(words[0], '-');
            const std::uint64_t start = number_at(range, 0, 16);
            known.mappings.push_back({start, number_at(range, 1, 16) - start,
                                      number_at(words, 2, 16), std::string(line.substr(name))});
        }
    }
    describe(pid);
}

// The layouts are in perf_event_open(2).
void Processes::follow(std::string_view record)
{
    const auto header = peek<perf_event_header>(record);
    const int pid = peek<int>(record, 8);
    const auto name_thread = [&](int tid, const std::string& name) {
        sink_.write_texts(Chunk::task, {std::to_string(tid), std::to_string(pid), name});
    };
    if (header.type == PERF_RECORD_FORK) {
        name_thread(peek<int>(record, 16), "");
        const auto parent = known_.find(peek<int>(record, 12));
        if (parent != known_.end() && parent->first != pid) {
            known_[pid] = parent->second;
            changed_.insert(pid);
        }
    } else if (header.type == PERF_RECORD_COMM && (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0) {
        name_thread(pid, text_at(record, 16));
        known_[pid].path.clear();
    } else if (header.type == PERF_RECORD_MMAP) {
        Known& known = known_[pid];
        const Mapping mapping{peek<std::uint64_t>(record, 16), peek<std::uint64_t>(record, 24),
                              peek<std::uint64_t>(record, 32), text_at(record, 40)};
        if (known.path.empty() && mapping.path.starts_with('/') && mapping.path != "//anon") {
            known.path = mapping.path;
            known.code = mapping.size;
            changed_.insert(pid);
        }
        std::erase_if(known.mappings,
                      [&](const Mapping& old) { return old.start == mapping.start; });
        known.mappings.push_back(mapping);
    } else if (header.type == PERF_RECORD_EXIT && peek<int>(record, 16) == pid) {
        ended_.emplace_back(now(), pid);
    }
}

void Processes::describe(int pid)
{
    const std::string status = proc(pid, "status");
    const Known& known = known_[pid];
    const Bytes code = size_in(status, "VmExe");
    if (code > 0 || changed_.contains(pid)) {
        sink_.write_texts(Chunk::process, {std::to_string(pid), known.path,
                                           std::to_string(code > 0 ? code : known.code),
                                           std::to_string(size_in(status, "VmData"))});
    }
}

void Processes::sample_memory()
{
    const std::string info = read_file("/proc/meminfo");
    events_.add(now(), system_memory_id, 0,
                pack({size_in(info, "MemFree"), size_in(info, "MemAvailable"),
                      size_in(info, "SUnreclaim")}));
    const auto page = static_cast<Bytes>(getpagesize());
    for (auto& [pid, known] : known_) {
        const std::string statm = proc(pid, "statm");
        const auto pages = split(statm, ' ');
        const Bytes resident = page * number_at(pages, 1);
        if (resident > 0 && std::exchange(known.resident, resident) != resident) {
            events_.add(now(), process_memory_id, pid,
                        pack({resident, page * number_at(pages, 5)}));
            describe(pid);
        }
    }
}

void Processes::sample_user_time()
{
    const auto tick = static_cast<std::uint64_t>(second / sysconf(_SC_CLK_TCK));
    const std::string stat = read_file("/proc/stat");
    for (const std::string_view line : split(stat, '\n')) {
        const auto words = split(line, ' ');
        const auto cpu = line.starts_with("cpu") ? to_unsigned(words[0].substr(3)) : std::nullopt;
        if (cpu) {
            const std::uint64_t ticks = number_at(words, 1) + number_at(words, 2);
            const std::uint64_t before =
                std::exchange(user_ticks_.try_emplace(*cpu, ticks).first->second, ticks);
            if (ticks > before) {
                events_.add(now(), user_time_id, 0, pack({*cpu, (ticks - before) * tick}));
            }
        }
    }
}

void Processes::poll(bool last)
{
    // A fork on one CPU comes before its exec on another.
    std::multimap<std::uint64_t, std::string> by_time;
    for (Ring& ring : rings_) {
        const std::string records = ring.take();
        for (const std::string_view record : split_records(records)) {
            by_time.emplace(peek<std::uint64_t>(record, record.size() - 8), record);
        }
    }
    for (const auto& [time, record] : by_time) {
        follow(record);
    }
    for (const auto& [pid, known] : known_) {
        if (last || changed_.contains(pid)) {
            describe(pid);
        }
    }
    changed_.clear();
    for (; !ended_.empty() && ended_.front().first < now() - second; ended_.pop_front()) {
        const int pid = ended_.front().second;
        if (!wanted_.contains(pid) && !exists(fmt::format("/proc/{}", pid))) {
            known_.erase(pid);
            written_.erase(pid);
        }
    }
    if (last || now() >= next_sample_) {
        next_sample_ = now() + sample_interval;
        sample_user_time();
        if (sample_memory_) {
            sample_memory();
        }
        events_.flush();
    }
}

void Processes::want_symbol(int pid, std::uint64_t address)
{
    if (wanted_count_ < most_addresses && !written_[pid].contains(address) &&
        wanted_[pid].insert(address).second) {
        wanted_count_++;
    }
}

void Processes::write_symbols()
{
    const auto write = [&](int pid, std::uint64_t address, const Symbol& symbol) {
        sink_.write_texts(Chunk::symbol, {std::to_string(pid), std::to_string(address),
                                          symbol.function, symbol.file});
    };
    for (const auto& [address, symbol] : kernel_symbols(wanted_[0])) {
        write(0, address, symbol);
    }
    written_[0].merge(wanted_.extract(0).mapped());

    // By file, so that each is opened once and only one is open at a time.
    std::map<std::string, std::vector<std::tuple<int, std::uint64_t, std::uint64_t>>> files;
    for (const auto& [pid, addresses] : std::exchange(wanted_, {})) {
        written_[pid].insert(addresses.begin(), addresses.end());
        const std::vector<Mapping>& mappings = known_[pid].mappings;
        for (const std::uint64_t address : addresses) {
            const auto found = std::find_if(mappings.rbegin(), mappings.rend(), [&](auto& mapping) {
                return address - mapping.start < mapping.size;
            });
            if (found != mappings.rend()) {
                files[found->path].emplace_back(pid, address,
                                                address - found->start + found->offset);
            }
        }
    }
    for (const auto& [path, places] : files) {
        std::optional<ElfFile> file;
        try {
            file.emplace(path);
        } catch (const Error&) {
            file.reset(); // the offset in the file is all we can give
        }
        for (const auto& [pid, address, offset] : places) {
            const std::string name = file ? file->function_at(offset) : "";
            write(pid, address, {name.empty() ? fmt::format("+{:#x}", offset) : name, path});
        }
    }
}

} // namespace memweir::trace
