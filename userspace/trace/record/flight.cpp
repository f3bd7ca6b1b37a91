// SPDX-License-Identifier: GPL-2.0-only
#include "trace/record/flight.h"

#include "base/format.h"
#include "base/machine.h"
#include "base/text.h"

#include <algorithm>
#include <deque>
#include <unistd.h>

namespace memweir::trace {
namespace {

constexpr Nanoseconds longest_sequel = 100 * millisecond;

// So that the file is read as it was watched.
void note_steps(Sink& sink, const StepChoice& steps)
{
    if (steps.deadline) {
        sink.write_texts(Chunk::info, {"deadline", std::to_string(*steps.deadline)});
        sink.write_texts(Chunk::info, {"task", steps.task.value_or("")});
    }
}

// Keeps the last seconds in memory.
class FlightSink : public Sink {
public:
    explicit FlightSink(Nanoseconds keep) : keep_(keep) {}

    void write(Chunk type, std::string_view payload) override
    {
        if (type == Chunk::info || type == Chunk::task || type == Chunk::process) {
            latest_[{type, std::string(payload.substr(0, payload.find('\0')))}] = payload;
        } else if (type == Chunk::pages || type == Chunk::application_events) {
            const Nanoseconds time = now();
            recent_.push_back({time, type, std::string(payload)});
            recent_bytes_ += payload.size();
            // The extra second covers the time from the trigger to the last round.
            while (recent_bytes_ > most_in_memory ||
                   recent_.front().written < time - keep_ - second) {
                whole_from_ = recent_.front().written;
                recent_bytes_ -= recent_.front().payload.size();
                recent_.pop_front();
            }
        } else if (type != Chunk::end) {
            lasting_.push_back({0, type, std::string(payload)});
        }
    }

    // What it holds of the time from `keep` before `moment`.
    void dump(Sink& sink, Nanoseconds moment) const
    {
        const Nanoseconds from = std::max(moment - keep_, whole_from_);
        sink.write_texts(Chunk::info, {"from", std::to_string(from)});
        for (const Kept& kept : lasting_) {
            sink.write(kept.type, kept.payload);
        }
        for (const auto& [key, payload] : latest_) {
            sink.write(key.first, payload);
        }
        for (const Kept& kept : recent_) {
            if (kept.written >= from) {
                sink.write(kept.type, kept.payload);
            }
        }
        sink.write(Chunk::end, "");
    }

private:
    struct Kept {
        Nanoseconds written;
        Chunk type;
        std::string payload;
    };

    Nanoseconds keep_;
    std::vector<Kept> lasting_;
    std::map<std::pair<Chunk, std::string>, std::string> latest_; // of each key, task and process
    std::deque<Kept> recent_;
    Bytes recent_bytes_ = 0;
    Nanoseconds whole_from_ = 0;
};

// Writes robot.1.trace, robot.2.trace and so on for robot.trace.
class Saver {
public:
    explicit Saver(const Filing& filing) : filing_(filing)
    {
        const std::string& path = filing.path;
        check_replaceable(path);
        const std::size_t name = path.rfind('/') + 1;
        const std::size_t dot = path.rfind('.');
        stem_ = path.substr(0, dot != path.npos && dot > name ? dot : path.npos);
        extension_ = path.substr(stem_.size());
        stem_ += '.';
        // An earlier run's files stay.
        for (const std::string& other : list_directory(path.substr(0, name) + '.')) {
            if (other.starts_with(stem_.substr(name))) {
                const auto number =
                    to_unsigned(split(std::string_view(other).substr(stem_.size() - name), '.')[0]);
                number_ = std::max(number_, number.value_or(0));
            }
        }
    }

    void save(FlightSink& flight, const std::vector<Incident>& incidents)
    {
        const auto first = std::ranges::min_element(incidents, {}, &Incident::time);
        const std::string path = fmt::format("{}{}{}", stem_, ++number_, extension_);
        Output output(path);
        FileSink file(output);
        note_steps(flight, first->steps);
        flight.dump(file, first->time);
        output.commit();
        filing_.remark(fmt::format(
            "{}{}; wrote {}", first->what,
            incidents.size() > 1 ? fmt::format(", and {} more", incidents.size() - 1) : "",
            quote(path)));
        written_.push_back(path);
        if (written_.size() > filing_.keep) {
            unlink(written_.front().c_str());
            written_.pop_front();
        }
    }

    [[nodiscard]] bool any() const { return !written_.empty(); }

private:
    const Filing& filing_;
    std::string stem_;
    std::string extension_;
    std::uint64_t number_ = 0;
    std::deque<std::string> written_;
};

// Records through `watch`, and has `look` see it after each round.  False from that stops.
std::optional<int> record_watched(Plan& plan, const Filing& filing, Watch& watch,
                                  const std::function<bool(Nanoseconds)>& look)
{
    const auto& task = filing.triggers.steps.task;
    note_steps(watch, filing.triggers.steps);
    auto check_task = [&, unchecked = task]() mutable {
        if (const auto name = std::exchange(unchecked, {});
            name && !watch.knows_task(ends_of(*name).first)) {
            filing.warn(fmt::format(
                "no thread is called {} so far; 'ps -eLo tid,comm' lists the names", quote(*name)));
        }
    };
    const Nanoseconds start = now();
    plan.go_on = [&, outer = plan.go_on](Nanoseconds complete) {
        const bool wanted = !outer || outer(complete);
        const bool calm = look(complete);
        if (complete > start + second) {
            check_task();
        }
        return wanted && calm;
    };
    const auto status = record(plan, watch);
    check_task();
    return status;
}

std::optional<int> save_each_miss(Plan& plan, const Filing& filing)
{
    Saver saver(filing);
    FlightSink flight(filing.last.value_or(0));
    Watch watch(flight, filing.triggers);
    // What follows a miss shows how it ended.
    const Nanoseconds sequel = std::min(filing.last.value_or(0) / 10, longest_sequel);
    Nanoseconds save_at = 0;
    std::vector<Incident> incidents;
    const auto status = record_watched(plan, filing, watch, [&](Nanoseconds complete) {
        save_at = incidents.empty() ? complete + sequel : save_at;
        std::ranges::copy(watch.look(complete), std::back_inserter(incidents));
        if (!incidents.empty() && complete >= save_at) {
            watch.write_texts(Chunk::info, {"until", std::to_string(complete)});
            for (const auto& source : plan.sources) {
                source->finish(watch);
            }
            saver.save(flight, std::exchange(incidents, {}));
        }
        return true;
    });
    std::ranges::copy(watch.look(watch.end()), std::back_inserter(incidents));
    if (!incidents.empty()) {
        saver.save(flight, incidents);
    } else if (!saver.any()) {
        filing.remark("no deadline was missed, so nothing was written");
    }
    return status;
}

std::optional<int> save_once(Plan& plan, const Filing& filing)
{
    Output output(filing.path);
    FileSink file(output);
    FlightSink flight(filing.last.value_or(0));
    Watch watch(filing.last ? static_cast<Sink&>(flight) : file, filing.triggers);
    Nanoseconds end = 0;
    std::vector<Incident> incidents;
    const auto status = record_watched(plan, filing, watch, [&](Nanoseconds complete) {
        if (!filing.last) {
            output.flush();
        }
        end = complete;
        incidents = watch.look(complete);
        return incidents.empty();
    });
    if (!incidents.empty()) {
        filing.remark(incidents.front().what);
    }
    if (filing.last) {
        flight.dump(file, incidents.empty() ? end : incidents.front().time);
    }
    output.commit();
    if (filing.path != "-") {
        filing.remark(fmt::format("wrote {}; see 'memweirctl trace report'", quote(filing.path)));
    }
    return status;
}

} // namespace

std::optional<int> record_to_file(Plan plan, const Filing& filing)
{
    return filing.triggers.misses ? save_each_miss(plan, filing) : save_once(plan, filing);
}

} // namespace memweir::trace
