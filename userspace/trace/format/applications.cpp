// SPDX-License-Identifier: GPL-2.0-only
#include "trace/format/applications.h"

#include "base/text.h"
#include "output/cell.h"
#include "trace/format/decoder.h"

#include <algorithm>

namespace memweir::app {
namespace {

using trace::Chunk;
using trace::Kind;
using Style = Field::Style;

// The one number of a record, if that is all it has.
std::optional<Style> number_style(const Record& record)
{
    if (record.site == nullptr || record.site->kind == Site::Kind::log ||
        record.values.size() != 1) {
        return std::nullopt;
    }
    switch (record.values[0].type) {
    case MEMWEIR_TYPE_SIGNED:
        return Style::signed_number;
    case MEMWEIR_TYPE_UNSIGNED:
        return Style::number;
    case MEMWEIR_TYPE_REAL:
        return Style::real;
    case MEMWEIR_TYPE_POINTER:
        return Style::address;
    default:
        return std::nullopt;
    }
}

bool is_flow(const Record& record)
{
    return record.kind().starts_with("flow") && record.values.size() == 1;
}

constexpr std::size_t level_size = 8, source_size = 56, id_size = 8;

trace::EventType type_of(const Record& record)
{
    trace::EventType type{{0, "unknown", {}}, "app", "", Kind::instant};
    if (record.site == nullptr) {
        type.fields = {{"site", 0, id_size, Style::address}, {"values", id_size, 0, Style::text}};
        return type;
    }
    type.label = record.name();
    type.name = printable(type.label) + (record.ends_scope ? "_end" : "");
    const char* field = is_flow(record) ? "flow" : "value";
    const std::optional<Style> style = number_style(record);
    if (record.site->kind == Site::Kind::log) {
        type.fields = {{"level", 0, level_size, Style::text},
                       {"source", level_size, source_size, Style::text},
                       {"message", level_size + source_size, 0, Style::text}};
        return type;
    }
    if (record.site->kind == Site::Kind::scope) {
        type.kind = record.ends_scope ? Kind::slice_end : Kind::slice_begin;
        field = "deadline_ns";
    } else if (record.site->kind == Site::Kind::counter && style) {
        type.kind = Kind::counter;
    }
    if (!record.values.empty()) {
        type.fields = {{field, 0, style ? sizeof(std::uint64_t) : 0, style.value_or(Style::text)}};
    }
    return type;
}

// The bytes that type_of()'s fields describe.
std::string data_of(const Record& record)
{
    std::string data;
    if (number_style(record)) {
        trace::append(data, record.values[0].word);
        return data;
    }
    if (record.site == nullptr) {
        trace::append(data, std::uint64_t{record.id});
    } else if (record.site->kind == Site::Kind::log) {
        const std::string& file = record.site->file;
        data = record.kind();
        data.resize(level_size);
        data += file.substr(file.rfind('/') + 1, source_size - 12) + ":" +
                std::to_string(record.site->line);
        data.resize(level_size + source_size);
    }
    return data + record.text();
}

// Reads the batches twice.  The first pass finds the types, which the reader needs beforehand,
// and how far back in time each batch reaches: a writer may be held between taking the time and
// publishing the event.
class Events : public trace::EventSource {
public:
    Events(trace::Reader& reader, const std::vector<std::string>& binaries)
        : reader_(reader), decoder_(binaries), batches_(reader.chunks(Chunk::application_events))
    {
        for (const trace::ChunkPlace& place : reader.chunks(Chunk::application_info)) {
            const std::string note = reader.load(place);
            if (note.starts_with(warning_note)) {
                reader.add_warning(printable(spelled(note.substr(warning_note.size())).exact));
            }
            decoder_.take_note(note);
        }
        for (const trace::ChunkPlace& place : batches_) {
            Nanoseconds& earliest = earliest_from_.emplace_back(trace::latest_time);
            for (const Record& record : decoder_.decode(reader.load(place))) {
                earliest = std::min(earliest, record.time);
                type_for(record);
                reader.add_task(record.tid, record.pid, record.thread);
            }
        }
        for (std::size_t i = earliest_from_.size(); i-- > 1;) {
            earliest_from_[i - 1] = std::min(earliest_from_[i - 1], earliest_from_[i]);
        }
        decoder_.check_binaries();
        for (const std::string& text : decoder_.take_warnings()) {
            reader.add_warning(text);
        }
        if (decoder_.lost() != 0) {
            reader.add_lost(decoder_.lost());
            reader.add_warning(std::to_string(decoder_.lost()) +
                               " application events were lost: give memweir_trace_start() more "
                               "rings, or larger ones");
        }
    }

    const trace::Event* next() override
    {
        while (loaded_ < batches_.size() &&
               (waiting_.empty() || waiting_.begin()->first > earliest_from_[loaded_])) {
            queue(reader_.load(batches_[loaded_++]));
        }
        if (waiting_.empty()) {
            return nullptr;
        }
        const auto node = waiting_.extract(waiting_.begin());
        const Record& record = node.mapped();
        // Flows are numbered by each process, and 0 means none.
        const std::uint64_t flow =
            is_flow(record) ? record.values[0].word * 0x9e3779b97f4a7c15 + record.pid : 0;
        data_ = data_of(record);
        event_ = {type_for(record),        record.time, trace::no_cpu, record.tid,
                  record.lost_before != 0, flow,        data_};
        reader_.add_task(record.tid, record.pid, record.thread);
        return &event_;
    }

    void write(Chunk type, std::string_view payload) override
    {
        if (type == Chunk::application_info) {
            decoder_.take_note(payload);
        } else if (type == Chunk::application_events) {
            queue(payload);
        }
    }

private:
    void queue(std::string_view batch)
    {
        for (Record& record : decoder_.decode(batch)) {
            const Nanoseconds time = record.time;
            waiting_.emplace_hint(waiting_.end(), time, std::move(record));
        }
    }

    const trace::EventType* type_for(const Record& record)
    {
        const int style = record.values.empty()
                              ? -1
                              : static_cast<int>(number_style(record).value_or(Style::text));
        const trace::EventType*& type = by_site_[{record.site, record.ends_scope, style}];
        if (type == nullptr) {
            // Sites of one name share a type, and so a counter's track.
            trace::EventType wanted = type_of(record);
            std::string key = std::to_string(static_cast<int>(wanted.kind)) + " " + wanted.name;
            for (const Field& field : wanted.fields) {
                key += "\n" + field.name + std::to_string(static_cast<int>(field.style));
            }
            const trace::EventType*& named = by_name_[key];
            named = named != nullptr ? named : reader_.add_type(std::move(wanted));
            type = named;
        }
        return type;
    }

    trace::Reader& reader_;
    Decoder decoder_;
    std::vector<trace::ChunkPlace> batches_;
    std::vector<Nanoseconds> earliest_from_; // of this batch and all after it
    std::size_t loaded_ = 0;
    std::multimap<Nanoseconds, Record> waiting_;
    std::map<std::tuple<const Site*, bool, int>, const trace::EventType*> by_site_;
    std::map<std::string, const trace::EventType*> by_name_;
    std::string data_;
    trace::Event event_;
};

} // namespace

void attach(trace::Reader& reader, const std::vector<std::string>& binaries)
{
    reader.add_source(std::make_unique<Events>(reader, binaries));
}

} // namespace memweir::app
