// SPDX-License-Identifier: GPL-2.0-only
// The one way into a recording: its events in order of time, in memory that does not grow with
// their number.
#pragma once

#include "trace/format/container.h"

#include <map>
#include <memory>
#include <set>

namespace memweir::trace {

// Events that something other than the reader decodes, in order of time.
class EventSource {
public:
    virtual ~EventSource() = default;
    // Null at the end.  The event stays valid until the next call.
    virtual const Event* next() = 0;
    // For a live reader: the chunks that it does not know itself.
    virtual void write(Chunk /*type*/, std::string_view /*payload*/) {}
};

struct Process {
    std::string path;
    Bytes code = 0;
    Bytes data = 0;
};

struct Symbol {
    std::string function;
    std::string file;
};

struct ChunkPlace {
    std::uint64_t offset = 0;
    std::uint32_t size = 0;
};

class Reader : public Sink {
public:
    // "-" is stdin.  Throws Error if it is no recording.
    explicit Reader(const std::string& path);
    explicit Reader(UniqueFd file, const std::string& name);
    // A live reader: a recorder writes to it.
    Reader();
    ~Reader() override;

    void write(Chunk type, std::string_view payload) override;

    // A new reader of the same file, which may have come down a pipe.
    [[nodiscard]] std::unique_ptr<Reader> reopen() const;
    [[nodiscard]] const std::string& path() const;
    // From now on next() leaves these out, which costs less than reading them.
    void pass_over(Kind kind);

    // The next event no later than `until`, valid until the next call; or null.
    const Event* next(Nanoseconds until = latest_time);
    // From the first event read to the last.
    [[nodiscard]] Nanoseconds first_time() const;
    [[nodiscard]] Nanoseconds span() const;

    // Empty if it was not recorded.
    [[nodiscard]] std::string info(const std::string& key) const;
    [[nodiscard]] Nanoseconds moment(const std::string& key) const; // 0 then
    [[nodiscard]] std::vector<const EventType*> types() const;
    // Those called NAME or SYSTEM:NAME.  Throws UsageError if there are none.
    [[nodiscard]] std::vector<const EventType*> types_named(std::string_view name) const;
    [[nodiscard]] bool has(Kind kind) const;

    // As of the last event read.
    [[nodiscard]] const std::string& task_name(int tid) const;
    // `task` is a thread's name or id.
    [[nodiscard]] bool is_called(int tid, std::string_view task) const;
    [[nodiscard]] bool knows_task(std::string_view task) const;
    [[nodiscard]] int process_of(int tid) const;
    [[nodiscard]] const std::set<int>& threads_of(int pid) const;
    [[nodiscard]] const std::map<int, Process>& processes() const;
    // `pid` is 0 for the kernel.
    [[nodiscard]] const Symbol* symbol(int pid, std::uint64_t address) const;

    // Complete once all events are read.  Every report shows both.
    [[nodiscard]] std::uint64_t lost() const;
    [[nodiscard]] std::vector<std::string> warnings() const;

    // Where a file's chunks of one type are: formats, pages, or a Source's own.
    [[nodiscard]] std::vector<ChunkPlace> chunks(Chunk type) const;
    [[nodiscard]] std::string load(const ChunkPlace& place) const;

    // For an EventSource; add it and its types before the first next().
    void add_source(std::unique_ptr<EventSource> source);
    const EventType* add_type(EventType type); // gives it an id
    void add_task(int tid, int pid, std::string_view name);
    void add_lost(std::uint64_t events);
    void add_warning(const std::string& text);

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace memweir::trace
