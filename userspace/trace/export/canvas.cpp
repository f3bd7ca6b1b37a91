// SPDX-License-Identifier: GPL-2.0-only
#include "trace/export/canvas.h"
#include "base/format.h"

#include <set>

namespace memweir::trace {
namespace {

using Mark = Canvas::Mark;

// Samples are too far apart for a finer curve.
constexpr Nanoseconds rate_step = 10 * millisecond;

class Painter {
public:
    Painter(Reader& reader, Canvas& canvas) : reader_(reader), canvas_(canvas) {}

    void take(const Event& event)
    {
        const EventType& type = *event.type;
        const std::string& label = type.label.empty() ? type.name : type.label;
        switch (event.kind()) {
        case Kind::sched_switch:
            threads_.insert({event.integer("prev_pid"), event.integer("next_pid")});
            return canvas_.schedule(event);
        case Kind::waking:
            return canvas_.schedule(event);
        case Kind::sample:
            return add_traffic(event);
        case Kind::hold:
            return begin(of_cpu(event, "held"), event, "held");
        case Kind::release:
            if (const Track& track = of_cpu(event, "held"); depth_[track.id] == 0) {
                begin_before(track, event, "held_ns", "held");
            }
            return end(of_cpu(event, "held"), event);
        case Kind::irq_hold:
            begin_before(of_cpu(event, "held in interrupt"), event, "wait_ns", "held in interrupt");
            return end(of_cpu(event, "held in interrupt"), event);
        case Kind::irq_entry:
            return begin(of_cpu(event, "interrupts"), event,
                         type.system == "irq" ? event.text("name") : label);
        case Kind::softirq_entry:
            return begin(of_cpu(event, "interrupts"), event, "softirq");
        case Kind::irq_exit:
        case Kind::softirq_exit:
            return end(of_cpu(event, "interrupts"), event);
        case Kind::call:
        case Kind::slice_begin:
            return begin(of_thread(event), event, label);
        case Kind::call_return:
        case Kind::slice_end:
            return end(of_thread(event), event);
        case Kind::counter:
            return count(label, event, type.fields.empty() ? "" : type.fields[0].name);
        case Kind::system_memory:
            return count("free memory, bytes", event, "free_bytes");
        case Kind::process_memory:
            return count(fmt::format("pid {} resident, bytes", event.tid), event, "resident_bytes");
        case Kind::user_time:
        case Kind::migrate:
        case Kind::rename:
            return;
        default:
            if (type.system != "timer") {
                canvas_.mark(of_thread(event), Mark::instant, event.time, label, &event);
            }
        }
    }

    void finish()
    {
        for (auto& [track, traffic] : traffic_) {
            close_step(*track, traffic, latest_time);
        }
        for (auto& [key, track] : tracks_) {
            if (track.tid > 0) {
                threads_.insert(track.tid);
                track.name = reader_.task_name(track.tid);
            }
            canvas_.describe(track);
        }
        for (const int tid : threads_) {
            if (tid > 0) {
                canvas_.describe({0, reader_.task_name(tid), false, tid, reader_.process_of(tid)});
            }
        }
    }

private:
    struct Traffic {
        Nanoseconds step = -1;
        double bytes = 0;
    };

    const Track& track(const std::string& name, bool counter, int tid = 0)
    {
        const Track fresh{static_cast<int>(tracks_.size()) + 1, name, counter, tid,
                          tid > 0 ? reader_.process_of(tid) : 0};
        return tracks_.try_emplace({name, counter, tid}, fresh).first->second;
    }

    const Track& of_cpu(const Event& event, std::string_view what, bool counter = false)
    {
        return track(fmt::format("CPU {} {}", event.cpu, what), counter);
    }

    const Track& of_thread(const Event& event)
    {
        return event.tid > 0 ? track("", false, event.tid) : of_cpu(event, "idle task");
    }

    void begin(const Track& track, const Event& event, std::string_view name)
    {
        depth_[track.id]++;
        canvas_.mark(track, Mark::begin, event.time, name, &event);
    }

    void begin_before(const Track& track, Event event, const char* length, std::string_view name)
    {
        event.time = std::max(event.time - event.duration(length), reader_.first_time());
        begin(track, event, name);
    }

    void end(const Track& track, const Event& event)
    {
        if (depth_[track.id] > 0) {
            depth_[track.id]--;
            canvas_.mark(track, Mark::end, event.time, "",
                         event.kind() == Kind::call_return ? &event : nullptr);
        }
    }

    void count(const std::string& name, const Event& event, std::string_view field_name)
    {
        if (const Field* field = event.type->find(field_name)) {
            canvas_.count(track(name, true), event.time,
                          field->style == Field::Style::real
                              ? peek<double>(event.data, field->offset)
                              : static_cast<double>(field->number(event.data)));
        }
    }

    void add_traffic(const Event& event)
    {
        const Track& track =
            of_cpu(event, event.number("write") != 0 ? "write MiB/s" : "read MiB/s", true);
        Traffic& traffic = traffic_[&track];
        const Nanoseconds step = event.time - (event.time - reader_.first_time()) % rate_step;
        if (step != traffic.step) {
            close_step(track, traffic, step);
        }
        traffic.bytes += static_cast<double>(event.number("bytes"));
    }

    void close_step(const Track& track, Traffic& traffic, Nanoseconds next)
    {
        if (traffic.step >= 0) {
            canvas_.count(track, traffic.step, traffic.bytes / MiB / to_seconds(rate_step));
            if (next > traffic.step + rate_step) {
                canvas_.count(track, traffic.step + rate_step, 0);
            }
        }
        traffic = {next, 0};
    }

    Reader& reader_;
    Canvas& canvas_;
    std::map<std::tuple<std::string, bool, int>, Track> tracks_;
    std::map<int, std::int64_t> depth_;
    std::map<const Track*, Traffic> traffic_;
    std::set<int> threads_;
};

} // namespace

void draw(Reader& reader, Canvas& canvas)
{
    Painter painter(reader, canvas);
    while (const Event* event = reader.next()) {
        painter.take(*event);
    }
    painter.finish();
}

} // namespace memweir::trace
