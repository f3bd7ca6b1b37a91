// SPDX-License-Identifier: GPL-2.0-only
// Chrome's JSON.
#include "base/cpu_list.h"
#include "base/format.h"
#include "output/cell.h"
#include "trace/export/canvas.h"
#include "trace/export/export.h"

namespace memweir::trace {
namespace {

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
            values.set(field.name, whole ? Json(field.number(details->data)) : spelled(text).json);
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
            thread ? track.tid : system_pid + 2 * int{max_cpus} + track.id, Json(name).text(),
            values.text(), more));
    }

    Output& output_;
    std::map<int, bool> busy_;
};

} // namespace

void export_chrome(Reader& reader, const View& view, Output& output)
{
    Chrome canvas(output);
    draw(reader, view, canvas);
    output.write("\n]}\n");
}

} // namespace memweir::trace
