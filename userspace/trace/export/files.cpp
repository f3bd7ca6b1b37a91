// SPDX-License-Identifier: GPL-2.0-only
// Chrome's JSON, GDB's trace file and trace-cmd's trace.dat.
#include "base/cpu_list.h"
#include "base/format.h"
#include "base/text.h"
#include "output/json.h"
#include "trace/export/canvas.h"
#include "trace/export/export.h"

#include <algorithm>
#include <set>

namespace memweir::trace {
namespace {

std::string json_text(const Json& value)
{
    std::string line = value.line();
    line.pop_back();
    return line;
}

// The format knows only threads, so CPUs and our tracks are threads of a process above PID_MAX.
class Chrome : public Canvas {
public:
    explicit Chrome(Output& output) : output_(output)
    {
        output_.write(fmt::format(R"({{"displayTimeUnit":"ns","traceEvents":[)"
                                  "\n"
                                  R"({{"ph":"M","pid":{},"name":"process_name",)"
                                  R"("args":{{"name":"CPUs"}}}})",
                                  system_pid));
    }

    void mark(const Track& track, Mark mark, Nanoseconds time, std::string_view name,
              const Event* details) override
    {
        Json values = Json::object();
        for (std::size_t i = 0; details != nullptr && i < details->type->fields.size(); i++) {
            const Field& field = details->type->fields[i];
            std::string text;
            field.print(text, details->data);
            const bool whole =
                field.style == Field::Style::number || field.style == Field::Style::signed_number;
            values.set(field.name, whole ? Json(field.number(details->data)) : Json(text));
        }
        const bool flows = details != nullptr && details->flow != 0;
        write(track, "BEi"[static_cast<int>(mark) - 1], time, name, values,
              flows ? fmt::format(R"(,"bind_id":"{:#x}","flow_in":true,"flow_out":true)",
                                  details->flow)
                    : "");
    }

    void count(const Track& track, Nanoseconds time, double value) override
    {
        write(track, 'C', time, track.name, Json::object().set("value", value));
    }

    void schedule(const Event& event) override
    {
        if (event.kind() != Kind::sched_switch) {
            return;
        }
        const Track track{-2 - event.cpu, fmt::format("CPU {}", event.cpu)};
        const auto [busy, is_new] = busy_.try_emplace(event.cpu, false);
        if (is_new) {
            describe(track);
        }
        if (busy->second) {
            mark(track, Mark::end, event.time, "", nullptr);
        }
        busy->second = event.integer("next_pid") != 0;
        if (busy->second) {
            write(track, 'B', event.time, event.text("next_comm"),
                  Json::object().set("tid", event.integer("next_pid")));
        }
    }

    void describe(const Track& track) override
    {
        if (!track.counter && (track.id == 0 || track.tid == 0)) {
            write(track, 'M', 0, "thread_name", Json::object().set("name", track.name));
        }
        if (track.id == 0 && track.tid == track.pid) {
            write(track, 'M', 0, "process_name", Json::object().set("name", track.name));
        }
    }

private:
    static constexpr int system_pid = 1 << 23;

    void write(const Track& track, char phase, Nanoseconds time, std::string_view name,
               const Json& values, const std::string& more = "")
    {
        const bool thread = track.tid > 0;
        output_.write(fmt::format(
            ",\n"
            R"({{"ph":"{}","ts":{}.{:03},"pid":{},"tid":{},"name":{},"args":{}{}}})",
            phase, time / microsecond, time % microsecond, thread ? track.pid : system_pid,
            thread ? track.tid : system_pid + 2 * int{max_cpus} + track.id, json_text(name),
            json_text(values), more));
    }

    Output& output_;
    std::map<int, bool> busy_;
};

std::string hexadecimal(std::string_view text)
{
    std::string digits;
    for (const char c : text) {
        digits += fmt::format("{:02x}", static_cast<unsigned char>(c));
    }
    return digits;
}

template <typename Size>
void append_sized(std::string& bytes, std::string_view text)
{
    append(bytes, static_cast<Size>(text.size()));
    bytes += text;
}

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

} // namespace

void export_chrome(Reader& reader, Output& output)
{
    Chrome canvas(output);
    draw(reader, canvas);
    output.write("\n]}\n");
}

// Values are trace state variables, which need neither registers nor a matching architecture.
void export_gdb(Reader& reader, Output& output)
{
    const auto variables = split("time_ns cpu tid returned ret arg1 arg2 arg3 arg4 arg5 arg6", ' ');
    std::map<const EventType*, std::uint16_t> numbers;
    std::map<std::uint16_t, std::uint64_t, std::greater<>> addresses; // GDB reverses its lists
    for (const EventType* type : reader.types()) {
        if (type->kind == Kind::call || type->kind == Kind::call_return) {
            numbers.emplace(type, numbers.size() + 1);
        }
    }
    std::string frames;
    std::size_t count = 0;
    while (const Event* event = reader.next()) {
        const auto number = numbers.find(event->type);
        if (number == numbers.end()) {
            continue;
        }
        const bool returned = event->kind() == Kind::call_return;
        const std::string& name = event->type->name;
        const auto linked = to_unsigned(
            reader.info("address of " + name.substr(0, returned ? name.rfind('_') : name.npos)));
        addresses.emplace(number->second, linked.value_or(static_cast<std::uint64_t>(event->number(
                                              returned ? "__probe_func" : "__probe_ip"))));
        const std::int64_t known[] = {event->time, event->cpu, event->tid, returned ? 1 : 0};
        std::string blocks;
        for (std::size_t i = 0; i < variables.size(); i++) {
            if (i < std::size(known) || event->type->find(variables[i]) != nullptr) {
                append(blocks += 'V', static_cast<std::int32_t>(i + 1));
                append(blocks, i < std::size(known) ? known[i] : event->number(variables[i]));
            }
        }
        append(frames, number->second);
        append_sized<std::uint32_t>(frames, blocks);
        count++;
    }
    output.write(
        fmt::format("\x7fTRACE0\nR 8\nstatus 0;tstop::0;tframes:{0:x};tcreated:{0:x}\n", count));
    for (std::size_t i = variables.size(); i > 0; i--) {
        output.write(fmt::format("tsv {:x}:0:0:{}\n", i, hexadecimal(variables[i - 1])));
    }
    for (const auto& [number, address] : addresses) {
        output.write(fmt::format("tp T{:x}:{:x}:E:0:0\n", number, address));
    }
    output.write("\n");
    output.write(frames.append(4, '\0'));
}

void export_trace_cmd(Reader& reader, Output& output)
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

} // namespace memweir::trace
