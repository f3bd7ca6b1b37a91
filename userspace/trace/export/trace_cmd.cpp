// SPDX-License-Identifier: GPL-2.0-only
// trace-cmd's trace.dat.
#include "base/cpu_list.h"
#include "base/format.h"
#include "base/text.h"
#include "trace/export/export.h"

#include <algorithm>
#include <set>
#include <sys/mman.h>

namespace memweir::trace {
namespace {

// Calls `visit` with the time, the losses and the entries of each of a CPU's pages.
template <typename Visit>
void for_each_page(const Reader& reader, const std::vector<ChunkPlace>& chunks, Visit visit)
{
    for (const ChunkPlace& place : chunks) {
        const std::string chunk = reader.load(place);
        for (std::size_t at = 4; at + page_header_size <= chunk.size();) {
            const std::size_t length = peek<std::uint32_t>(chunk, at + 8);
            if (length > chunk.size() - at - page_header_size) {
                break;
            }
            visit(peek<Nanoseconds>(chunk, at), peek<std::uint32_t>(chunk, at + 12),
                  std::string_view(chunk).substr(at + page_header_size, length));
            at += page_header_size + length;
        }
    }
}

std::string trace_cmd_header(Reader& reader, std::size_t long_size, std::size_t page_size)
{
    using namespace std::string_view_literals;
    std::string header("\x17\x08\x44tracing6\0\0"sv);
    append(header, static_cast<std::uint8_t>(long_size));
    append(header, static_cast<std::uint32_t>(page_size));
    append_sized<std::uint64_t>(
        header += "header_page\0"sv,
        fmt::format("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
                    "\tfield: local_t commit;\toffset:8;\tsize:{};\tsigned:1;\n"
                    "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
                    "\tfield: char data;\toffset:{};\tsize:{};\tsigned:1;\n",
                    long_size, 8 + long_size, page_size - 8 - long_size));
    append_sized<std::uint64_t>(header += "header_event\0"sv, "# compressed entry header\n");
    append<std::uint32_t>(header, 0); // ftrace's own formats

    const std::vector<ChunkPlace> formats = reader.chunks(Chunk::format);
    append(header, static_cast<std::uint32_t>(formats.size()));
    for (const ChunkPlace& place : formats) {
        const std::string chunk = reader.load(place);
        const auto texts = split(chunk, '\0');
        append<std::uint32_t>(header.append(texts.front()) += '\0', 1);
        append_sized<std::uint64_t>(header, texts.back());
    }
    append<std::uint64_t>(header, 0); // no kallsyms, and no printk formats

    std::set<int> tids;
    while (const Event* event = reader.next()) {
        tids.insert(event->tid);
    }
    std::string names;
    for (const int tid : tids) {
        names += fmt::format("{} {}\n", tid, printable(reader.task_name(tid)));
    }
    append_sized<std::uint64_t>(header, names);
    return header;
}

// trace.dat holds whole pages, so a part of a recording needs new ones.
std::unique_ptr<Reader> excerpt(Reader& reader, const View& view)
{
    UniqueFd memory(memfd_create("excerpt", MFD_CLOEXEC));
    Output output(fmt::format("/proc/self/fd/{}", memory.get()));
    FileSink file(output);
    for (const char* key : {"long_size", "page_size"}) {
        file.write_texts(Chunk::info, {key, reader.info(key)});
    }
    for (const ChunkPlace& place : reader.chunks(Chunk::format)) {
        file.write(Chunk::format, reader.load(place));
    }
    std::map<int, PageWriter> cpus;
    std::set<int> tids;
    while (const Event* event = reader.next()) {
        if (event->cpu != no_cpu && event->data.size() >= 8 && view.shows(*event, reader)) {
            tids.insert(event->tid);
            cpus.try_emplace(event->cpu, file, event->cpu)
                .first->second.add(event->time, peek<unsigned>(event->data), event->tid,
                                   event->data.substr(8));
        }
    }
    for (auto& [cpu, pages] : cpus) {
        pages.flush();
    }
    for (const int tid : tids) {
        file.write_texts(Chunk::task, {std::to_string(tid), "0", reader.task_name(tid)});
    }
    output.commit();
    return std::make_unique<Reader>(std::move(memory), "the excerpt");
}

void write_pages(Reader& reader, Output& output)
{
    const std::size_t long_size = reader.info("long_size") == "4" ? 4 : 8;
    const auto page_size = static_cast<std::size_t>(
        std::clamp(to_unsigned(reader.info("page_size")).value_or(0), 4 * KiB, MiB));
    std::vector<std::vector<ChunkPlace>> cpus;
    for (const ChunkPlace& place : reader.chunks(Chunk::pages)) {
        const auto cpu = peek<std::uint32_t>(reader.load({place.offset, 4}));
        if (cpu < max_cpus) {
            cpus.resize(std::max<std::size_t>(cpus.size(), cpu + 1));
            cpus[cpu].push_back(place);
        }
    }
    std::string header = trace_cmd_header(reader, long_size, page_size);
    append(header, static_cast<std::uint32_t>(cpus.size()));
    header.append("flyrecord") += '\0';
    const std::size_t start = ((header.size() + 16 * cpus.size()) / page_size + 1) * page_size;
    std::uint64_t offset = start;
    for (const auto& chunks : cpus) {
        std::uint64_t size = 0;
        for_each_page(reader, chunks, [&](auto...) { size += page_size; });
        append(header, std::exchange(offset, offset + size));
        append(header, size);
    }
    header.resize(start);
    output.write(header);
    for (const auto& chunks : cpus) {
        for_each_page(reader, chunks, [&](Nanoseconds time, auto lost, std::string_view entries) {
            std::string page;
            append(page, time);
            append(page, entries.size() | (lost > 0 ? std::uint64_t{1} << 31 : 0));
            page.resize(8 + long_size);
            page.append(entries).resize(page_size);
            output.write(page);
        });
    }
}

} // namespace

void export_trace_cmd(Reader& reader, const View& view, Output& output)
{
    write_pages(view.is_whole() ? reader : *excerpt(reader, view), output);
}

} // namespace memweir::trace
