// SPDX-License-Identifier: GPL-2.0-only
#include "trace/format/reader.h"

#include "base/cpu_list.h"
#include "base/error.h"
#include "base/format.h"
#include "base/text.h"

#include <algorithm>
#include <bitset>
#include <cerrno>
#include <cstdio>
#include <deque>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <unordered_map>

namespace memweir::trace {
namespace {

constexpr std::size_t header_size = magic.size() + 4;
constexpr std::size_t chunk_header_size = 8;
constexpr unsigned first_added_id = 0x10000;

// Reading takes two passes, so what comes down a pipe goes to a nameless file first.
UniqueFd spool(const UniqueFd& pipe, const std::string& name)
{
    std::FILE* file = std::tmpfile();
    UniqueFd copy(file != nullptr ? dup(fileno(file)) : -1);
    if (file != nullptr) {
        std::fclose(file);
    }
    std::string block(64 * KiB, '\0');
    for (std::uint64_t total = 0;;) {
        const ssize_t size = read(pipe.get(), block.data(), block.size());
        if (size < 0 || write(copy.get(), block.data(), static_cast<std::size_t>(size)) != size) {
            const int code = errno;
            throw SystemError("cannot read " + name, code);
        }
        const bool foreign = total == 0 && block[0] != magic[0];
        total += static_cast<std::uint64_t>(size);
        if (size == 0 || foreign) {
            return copy;
        }
    }
}

struct Stream {
    int cpu = no_cpu;
    std::deque<ChunkPlace> places; // in a file
    std::deque<std::string> live;
    std::string chunk;
    PageCursor cursor;
    std::unique_ptr<EventSource> source;
    Event event;
    bool queued = false;
};

bool is_later(const Stream* one, const Stream* other)
{
    return std::pair(one->event.time, one->cpu) > std::pair(other->event.time, other->cpu);
}

} // namespace

struct Reader::State {
    UniqueFd file;
    std::string name;
    std::string path = "FILE";
    std::map<Chunk, std::vector<ChunkPlace>> places;
    std::map<std::string, std::string> info;
    std::unordered_map<unsigned, EventType> types;
    std::unordered_map<int, std::string> names;
    std::unordered_map<int, int> pids;
    std::map<int, std::set<int>> threads;
    std::map<int, Process> processes;
    std::map<std::pair<int, std::uint64_t>, Symbol> symbols;

    std::map<std::uint64_t, Stream> streams;
    std::vector<Stream*> heap;
    std::vector<Stream*> to_advance;
    Event event;
    Nanoseconds from = 0;
    Nanoseconds first = -1;
    std::bitset<64> passed_over; // by Kind
    bool ends_with_kernel = false;

    std::uint64_t lost_in_pages = 0;
    std::uint64_t lost_by_sources = 0;
    bool complete = true;
    bool damaged = false;
    std::vector<std::string> warnings;

    [[nodiscard]] std::string load(const ChunkPlace& place) const
    {
        std::string bytes(place.size, '\0');
        const ssize_t size =
            pread(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(place.offset));
        if (size < 0) {
            const int code = errno;
            throw SystemError("cannot read " + name, code);
        }
        bytes.resize(static_cast<std::size_t>(size));
        return bytes;
    }

    [[nodiscard]] std::uint64_t count(const std::string& key) const
    {
        const auto found = info.find(key);
        return found != info.end() ? to_unsigned(found->second).value_or(0) : 0;
    }

    Stream& stream(std::uint64_t id)
    {
        Stream& found = streams[id];
        found.cpu = id < max_cpus ? static_cast<int>(id) : no_cpu;
        if (!std::exchange(found.queued, true)) {
            to_advance.push_back(&found);
        }
        return found;
    }

    bool next_chunk(Stream& stream) const
    {
        if (!stream.places.empty()) {
            stream.chunk = load(stream.places.front());
            stream.places.pop_front();
        } else if (!stream.live.empty()) {
            stream.chunk = std::move(stream.live.front());
            stream.live.pop_front();
        } else {
            return false;
        }
        stream.cursor = PageCursor(stream.chunk);
        return true;
    }

    bool advance(Stream& stream)
    {
        if (stream.source) {
            const Event* next = stream.source->next();
            stream.event = next != nullptr ? *next : Event();
            return next != nullptr;
        }
        bool after_loss = false;
        for (PageCursor& cursor = stream.cursor;;) {
            const bool found = cursor.next();
            damaged |= cursor.damaged;
            lost_in_pages += cursor.lost;
            after_loss |= cursor.lost > 0;
            if (!found) {
                if (!next_chunk(stream)) {
                    return false;
                }
            } else if (const auto type = types.find(peek<std::uint16_t>(cursor.data));
                       type == types.end()) {
                damaged = true;
            } else if (!passed_over[static_cast<std::size_t>(type->second.kind)]) {
                stream.event = {&type->second, cursor.time, stream.cpu, peek<int>(cursor.data, 4),
                                after_loss,    0,           cursor.data};
                return true;
            }
        }
    }

    void name_task(int tid, std::string_view text)
    {
        if (!text.empty()) {
            names[tid] = text;
        }
    }

    void follow_names()
    {
        if (event.kind() == Kind::sched_switch) {
            name_task(event.integer("prev_pid"), event.text("prev_comm"));
            name_task(event.integer("next_pid"), event.text("next_comm"));
        } else if (event.kind() == Kind::waking) {
            name_task(event.integer("pid"), event.text("comm"));
        } else if (event.kind() == Kind::rename) {
            // Later kernels leave the pid out when a task names itself.
            const bool says_who = event.type->find("pid") != nullptr;
            names[says_who ? event.integer("pid") : event.tid] = event.text("newcomm");
        }
    }
};

Reader::Reader() : state_(std::make_unique<State>()) {}

Reader::Reader(const std::string& path)
    : Reader(path == "-" ? UniqueFd(dup(STDIN_FILENO)) : open_file(path, O_RDONLY),
             path == "-" ? "standard input" : quote(path))
{
    state_->path = path != "-" ? path : state_->path;
}

Reader::Reader(UniqueFd file, const std::string& name) : Reader()
{
    State& state = *state_;
    struct stat status {};
    fstat(file.get(), &status);
    state.file = S_ISREG(status.st_mode) ? std::move(file) : spool(file, name);
    state.name = name;
    state.complete = false;

    const std::string header = load({0, header_size});
    if (header.size() < header_size || !header.starts_with(magic)) {
        throw Error(name + " is not a recording", "make one with 'memweirctl trace record'");
    }
    if (const auto version = peek<std::uint32_t>(header, magic.size());
        version != container_version) {
        throw Error(fmt::format("{} has version {}, and this memweirctl reads version {}", name,
                                version, container_version),
                    "use a newer memweirctl");
    }
    for (std::uint64_t offset = header_size; !state.complete;) {
        const std::string head = load({offset, chunk_header_size + 4});
        const auto type = peek<Chunk>(head);
        const ChunkPlace place{offset + chunk_header_size, peek<std::uint32_t>(head, 4)};
        if (head.size() < chunk_header_size || place.size > largest_chunk || type < Chunk::info) {
            break;
        }
        offset = place.offset + place.size;
        if (type == Chunk::pages && place.size >= 4) {
            state.stream(peek<std::uint32_t>(head, chunk_header_size))
                .places.push_back({place.offset + 4, place.size - 4});
        } else if (type <= Chunk::end) {
            const std::string payload = load(place);
            if (payload.size() < place.size) {
                break;
            }
            Reader::write(type, payload);
        }
        if (type == Chunk::format || type == Chunk::pages || type > Chunk::end) {
            state.places[type].push_back(place);
        }
    }
    state.from = moment("from");
    state.ends_with_kernel = has(Kind::sched_switch);
}

Reader::~Reader() = default;

std::unique_ptr<Reader> Reader::reopen() const
{
    auto again = std::make_unique<Reader>(UniqueFd(dup(state_->file.get())), state_->name);
    again->state_->path = state_->path;
    return again;
}

const std::string& Reader::path() const
{
    return state_->path;
}

void Reader::pass_over(Kind kind)
{
    state_->passed_over.set(static_cast<std::size_t>(kind));
}

void Reader::write(Chunk type, std::string_view payload)
{
    State& state = *state_;
    if (type == Chunk::pages && payload.size() >= 4) {
        state.stream(peek<std::uint32_t>(payload)).live.emplace_back(payload.substr(4));
        return;
    }
    if (type > Chunk::end) {
        for (auto& [id, stream] : state.streams) {
            if (stream.source) {
                state.stream(id).source->write(type, payload);
            }
        }
        return;
    }
    auto texts = split(payload, '\0');
    texts.resize(4);
    const auto number = [&](std::size_t index) { return to_unsigned(texts[index]).value_or(0); };
    const int id = static_cast<int>(number(0));
    if (type == Chunk::info) {
        state.info[std::string(texts[0])] = texts[1];
    } else if (type == Chunk::format) {
        try {
            const EventType parsed = parse_type(texts[0], texts[1]);
            state.types.emplace(parsed.id, parsed);
        } catch (const Error&) {
            state.damaged = true;
        }
    } else if (type == Chunk::task) {
        add_task(id, static_cast<int>(number(1)), texts[2]);
    } else if (type == Chunk::process) {
        state.processes[id] = {std::string(texts[1]), number(2), number(3)};
    } else if (type == Chunk::symbol) {
        state.symbols[{id, number(1)}] = {std::string(texts[2]), std::string(texts[3])};
    } else if (type == Chunk::end) {
        state.complete = true;
    }
}

const Event* Reader::next(Nanoseconds until)
{
    State& state = *state_;
    for (;;) {
        for (Stream* stream : state.to_advance) {
            stream->queued = state.advance(*stream);
            if (stream->queued) {
                state.heap.push_back(stream);
                std::push_heap(state.heap.begin(), state.heap.end(), is_later);
            }
        }
        state.to_advance.clear();
        if (state.heap.empty() || state.heap.front()->event.time > until) {
            return nullptr;
        }
        std::pop_heap(state.heap.begin(), state.heap.end(), is_later);
        Stream* stream = state.heap.back();
        state.heap.pop_back();
        state.to_advance.push_back(stream);
        // Applications write on after the kernel has stopped, and nothing could explain that part.
        if (stream->source && state.ends_with_kernel &&
            std::none_of(state.heap.begin(), state.heap.end(),
                         [](const Stream* other) { return other->cpu != no_cpu; })) {
            continue;
        }

        // Analyses rely on time never going back, whatever the file says.
        const Nanoseconds time = std::max(state.event.time, stream->event.time);
        state.event = stream->event;
        state.event.time = time;
        state.follow_names();
        if (time >= state.from) {
            state.first = state.first < 0 ? time : state.first;
            return &state.event;
        }
    }
}

Nanoseconds Reader::first_time() const
{
    return std::max<Nanoseconds>(state_->first, 0);
}

Nanoseconds Reader::span() const
{
    return state_->first < 0 ? 0 : state_->event.time - state_->first;
}

std::string Reader::info(const std::string& key) const
{
    const auto found = state_->info.find(key);
    return found != state_->info.end() ? found->second : "";
}

Nanoseconds Reader::moment(const std::string& key) const
{
    return static_cast<Nanoseconds>(state_->count(key) % latest_time);
}

std::vector<const EventType*> Reader::types() const
{
    std::vector<const EventType*> all;
    all.reserve(state_->types.size());
    for (const auto& [id, type] : state_->types) {
        all.push_back(&type);
    }
    std::sort(all.begin(), all.end(), [](auto one, auto other) { return one->id < other->id; });
    return all;
}

std::vector<const EventType*> Reader::types_named(std::string_view name) const
{
    std::vector<const EventType*> found;
    std::vector<std::string> names;
    for (const EventType* type : types()) {
        names.push_back(type->name);
        if (name == type->name || name == type->system + ':' + type->name) {
            found.push_back(type);
        }
    }
    if (found.empty()) {
        const auto guess = suggest(name, names);
        throw UsageError("the recording has no event " + quote(name),
                         guess ? fmt::format("did you mean '{}'?", *guess)
                               : "'memweirctl trace report --only events' lists those it has");
    }
    return found;
}

bool Reader::has(Kind kind) const
{
    return std::any_of(state_->types.begin(), state_->types.end(),
                       [&](const auto& entry) { return entry.second.kind == kind; });
}

const std::string& Reader::task_name(int tid) const
{
    static const std::string idle = "<idle>";
    static const std::string unknown = "<unknown>";
    const auto found = state_->names.find(tid);
    return tid == 0 ? idle : found != state_->names.end() ? found->second : unknown;
}

bool Reader::is_called(int tid, std::string_view task) const
{
    // The kernel keeps 15 bytes of a name.
    return task_name(tid) == task.substr(0, 15) || std::to_string(tid) == task;
}

bool Reader::knows_task(std::string_view task) const
{
    return std::any_of(state_->names.begin(), state_->names.end(),
                       [&](const auto& entry) { return is_called(entry.first, task); });
}

const std::set<int>& Reader::threads_of(int pid) const
{
    return state_->threads[pid];
}

int Reader::process_of(int tid) const
{
    const auto found = state_->pids.find(tid);
    return found != state_->pids.end() ? found->second : tid;
}

const std::map<int, Process>& Reader::processes() const
{
    return state_->processes;
}

const Symbol* Reader::symbol(int pid, std::uint64_t address) const
{
    const auto found = state_->symbols.find({pid, address});
    return found != state_->symbols.end() ? &found->second : nullptr;
}

std::uint64_t Reader::lost() const
{
    // A full page has no room for the count, so the recorder's own tally can be higher.
    return std::max(state_->lost_in_pages, state_->count("lost")) + state_->lost_by_sources;
}

std::vector<std::string> Reader::warnings() const
{
    std::vector<std::string> all = state_->warnings;
    if (!state_->complete) {
        all.emplace_back("the recording is truncated: this is what it holds, and names of "
                         "functions may be missing");
    } else if (state_->damaged) {
        all.emplace_back("the recording is damaged: some events could not be read");
    }
    if (lost() > 0) {
        all.push_back(fmt::format("{} events were lost, so figures may be too low; record fewer "
                                  "events, or with a larger --buffer",
                                  lost()));
    }
    if (const std::uint64_t missed = state_->count("missed"); missed > 0) {
        all.push_back(fmt::format("the kernel missed {} hits of probes", missed));
    }
    return all;
}

std::vector<ChunkPlace> Reader::chunks(Chunk type) const
{
    return state_->places[type];
}

std::string Reader::load(const ChunkPlace& place) const
{
    return state_->load(place);
}

void Reader::add_source(std::unique_ptr<EventSource> source)
{
    state_->stream((std::uint64_t{1} << 32) + state_->streams.size()).source = std::move(source);
}

const EventType* Reader::add_type(EventType type)
{
    const unsigned id = first_added_id + static_cast<unsigned>(state_->types.size());
    type.id = id;
    return &(state_->types[id] = std::move(type));
}

void Reader::add_task(int tid, int pid, std::string_view name)
{
    if (int& known = state_->pids[tid]; known != pid) {
        state_->threads[std::exchange(known, pid)].erase(tid);
        state_->threads[pid].insert(tid);
    }
    state_->name_task(tid, name);
}

void Reader::add_lost(std::uint64_t events)
{
    state_->lost_by_sources += events;
}

void Reader::add_warning(const std::string& text)
{
    state_->warnings.push_back(text);
}

} // namespace memweir::trace
