// SPDX-License-Identifier: GPL-2.0-only
#include "trace/record/recorder.h"

#include "base/interrupt.h"
#include "base/machine.h"
#include "base/process.h"

#include <deque>
#include <map>
#include <unistd.h>

namespace memweir::trace {
namespace {

constexpr Nanoseconds round_length = 20 * millisecond;
// An event gets its time a little before it can be read.
constexpr Nanoseconds commit_delay = millisecond;

} // namespace

std::optional<int> record(Plan& plan, Sink& sink)
{
    for (const auto& source : plan.sources) {
        source->start(sink);
    }
    std::optional<Child> child;
    if (!plan.command.empty()) {
        const int output = plan.command_output_to_stderr ? STDERR_FILENO : STDOUT_FILENO;
        child.emplace(plan.command, ChildOptions{.foreground = true, .output = output});
        sink.write_texts(Chunk::info, {"command", std::to_string(child->pid())});
    }
    const Nanoseconds end = now() + plan.duration.value_or(latest_time);
    std::optional<int> status;
    for (bool wanted = true; wanted && !status && pending_interrupt() == 0 && now() < end;) {
        sleep_until(std::min(now() + round_length, end));
        const Nanoseconds complete = now() - commit_delay;
        for (const auto& source : plan.sources) {
            source->poll(sink);
        }
        wanted = !plan.go_on || plan.go_on(complete);
        if (const auto exit = child ? child->wait() : std::nullopt) {
            status = exit->status;
        }
    }
    for (const auto& source : plan.sources) {
        source->stop();
    }
    for (const auto& source : plan.sources) {
        source->poll(sink);
    }
    sink.write_texts(Chunk::info, {"until", std::to_string(now())});
    for (const auto& source : plan.sources) {
        source->finish(sink);
    }
    sink.write(Chunk::end, "");
    return pending_interrupt() == 0 ? status : std::nullopt;
}

struct FlightSink::State {
    struct Kept {
        Nanoseconds written;
        Chunk type;
        std::string payload;
    };

    Nanoseconds keep = 0;
    std::vector<Kept> lasting;
    std::map<std::pair<Chunk, std::string>, std::string> latest; // of each key, task and process
    std::deque<Kept> recent;
    Bytes recent_bytes = 0;
    Nanoseconds whole_from = 0;
};

FlightSink::FlightSink(Nanoseconds keep) : state_(std::make_unique<State>())
{
    state_->keep = keep;
}

FlightSink::~FlightSink() = default;

void FlightSink::write(Chunk type, std::string_view payload)
{
    State& state = *state_;
    if (type == Chunk::info || type == Chunk::task || type == Chunk::process) {
        state.latest[{type, std::string(payload.substr(0, payload.find('\0')))}] = payload;
    } else if (type == Chunk::pages || type == Chunk::application_events) {
        const Nanoseconds time = now();
        state.recent.push_back({time, type, std::string(payload)});
        state.recent_bytes += payload.size();
        // The extra second covers the time from the trigger to the last round.
        while (state.recent_bytes > most_bytes ||
               state.recent.front().written < time - state.keep - second) {
            state.whole_from = state.recent.front().written;
            state.recent_bytes -= state.recent.front().payload.size();
            state.recent.pop_front();
        }
    } else if (type != Chunk::end) {
        state.lasting.push_back({0, type, std::string(payload)});
    }
}

void FlightSink::dump(Sink& sink, Nanoseconds moment) const
{
    const Nanoseconds from = std::max(moment - state_->keep, state_->whole_from);
    sink.write_texts(Chunk::info, {"from", std::to_string(from)});
    for (const State::Kept& kept : state_->lasting) {
        sink.write(kept.type, kept.payload);
    }
    for (const auto& [key, payload] : state_->latest) {
        sink.write(key.first, payload);
    }
    for (const State::Kept& kept : state_->recent) {
        if (kept.written >= from) {
            sink.write(kept.type, kept.payload);
        }
    }
    sink.write(Chunk::end, "");
}

} // namespace memweir::trace
