// SPDX-License-Identifier: GPL-2.0-only
// The only user of protozero.  Field numbers are those of Perfetto's trace.proto.
#include "base/text.h"
#include "trace/export/canvas.h"
#include "trace/export/export.h"

#include <protozero/pbf_writer.hpp>

namespace memweir::trace {
namespace {

using Message = protozero::pbf_writer;

enum PacketField : protozero::pbf_tag_type {
    ftrace_events = 1,
    process_tree = 2,
    timestamp = 8,
    sequence_id = 10,
    track_event = 11,
    system_info = 45,
    track_descriptor = 60,
};

enum TrackEventField : protozero::pbf_tag_type {
    annotation = 4,
    event_type = 9,
    track_uuid = 11,
    event_name = 23,
    counter_value = 44,
    flow_id = 47,
};

constexpr int counter_type = 4;

class Perfetto : public Canvas {
public:
    Perfetto(const Reader& reader, Output& output) : reader_(reader), output_(output)
    {
        // The meaning of a task's state depends on the release.
        write(system_info, 0, [&](Message& info) {
            Message name(info, 1);
            name.add_string(1, "Linux");
            name.add_string(3, printable(reader.info("kernel")));
            name.add_string(4, printable(reader.info("machine")));
        });
    }

    void mark(const Track& track, Mark mark, Nanoseconds time, std::string_view name,
              const Event* details) override
    {
        introduce(track);
        write(track_event, time, [&](Message& event) {
            event.add_int32(event_type, static_cast<int>(mark));
            event.add_int32(track_uuid, track.id);
            if (mark != Mark::end) {
                event.add_string(event_name, printable(name));
            }
            if (details != nullptr) {
                annotate(event, *details);
            }
        });
    }

    void count(const Track& track, Nanoseconds time, double value) override
    {
        introduce(track);
        write(track_event, time, [&](Message& event) {
            event.add_int32(event_type, counter_type);
            event.add_int32(track_uuid, track.id);
            event.add_double(counter_value, value);
        });
    }

    void schedule(const Event& event) override
    {
        write(ftrace_events, 0, [&](Message& bundle) {
            bundle.add_int32(1, std::max(event.cpu, 0));
            Message entry(bundle, 2);
            entry.add_int64(1, event.time);
            entry.add_int32(2, event.tid);
            const bool is_switch = event.kind() == Kind::sched_switch;
            Message body(entry, is_switch ? 4 : 20);
            protozero::pbf_tag_type tag = 1;
            for (const std::string_view field :
                 split(is_switch ? "prev_comm prev_pid prev_prio prev_state next_comm next_pid "
                                   "next_prio"
                                 : "comm pid prio success target_cpu",
                       ' ')) {
                if (field.ends_with("comm")) {
                    body.add_string(tag++, printable(event.text(field)));
                } else {
                    body.add_int64(tag++, event.number(field));
                }
            }
        });
    }

    void describe(const Track& track) override
    {
        if (track.id != 0) {
            return;
        }
        write(process_tree, reader_.first_time() + reader_.span(), [&](Message& tree) {
            {
                Message process(tree, 1);
                process.add_int32(1, track.pid);
                process.add_string(3, printable(reader_.task_name(track.pid)));
            }
            Message thread(tree, 2);
            thread.add_int32(1, track.tid);
            thread.add_string(2, printable(track.name));
            thread.add_int32(3, track.pid);
        });
    }

private:
    template <typename Fill>
    void write(PacketField field, Nanoseconds time, Fill fill)
    {
        std::string bytes;
        {
            Message trace(bytes);
            Message packet(trace, 1);
            if (time != 0) {
                packet.add_int64(timestamp, time);
            }
            // Without it, track events are dropped and nothing says so.
            packet.add_int32(sequence_id, 1);
            Message body(packet, field);
            fill(body);
        }
        output_.write(bytes);
    }

    // A track must be declared before its first event.
    void introduce(const Track& track)
    {
        const auto index = static_cast<std::size_t>(track.id);
        introduced_.resize(std::max(introduced_.size(), index + 1));
        if (introduced_[index]) {
            return;
        }
        introduced_[index] = true;
        write(track_descriptor, 0, [&](Message& descriptor) {
            descriptor.add_int32(1, track.id);
            if (track.tid > 0) {
                Message thread(descriptor, 4);
                thread.add_int32(1, track.pid);
                thread.add_int32(2, track.tid);
            } else {
                descriptor.add_string(2, printable(track.name));
            }
            if (track.counter) {
                descriptor.add_message(8, std::string());
            }
        });
    }

    static void annotate(Message& event, const Event& details)
    {
        if (details.flow != 0) {
            event.add_fixed64(flow_id, details.flow);
        }
        for (const Field& field : details.type->fields) {
            Message note(event, annotation);
            note.add_string(10, field.name);
            if (field.style == Field::Style::number || field.style == Field::Style::signed_number) {
                note.add_int64(4, field.number(details.data));
            } else {
                std::string text;
                field.print(text, details.data);
                note.add_string(6, text);
            }
        }
    }

    const Reader& reader_;
    Output& output_;
    std::vector<bool> introduced_;
};

} // namespace

void export_perfetto(Reader& reader, const View& view, Output& output)
{
    Perfetto canvas(reader, output);
    draw(reader, view, canvas);
}

} // namespace memweir::trace
