// SPDX-License-Identifier: GPL-2.0-only
#include "trace/record/recorder.h"

#include "base/interrupt.h"
#include "base/machine.h"
#include "base/text.h"

#include <csignal>
#include <deque>
#include <map>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace memweir::trace {
namespace {

constexpr Nanoseconds round_length = 20 * millisecond;
// An event gets its time a little before it can be read.
constexpr Nanoseconds commit_delay = millisecond;

// It shares our terminal and process group, as it would under time(1).
class Child {
public:
    Child(std::vector<std::string> command, bool output_to_stderr)
    {
        std::vector<char*> words(command.size() + 1);
        for (std::size_t i = 0; i < command.size(); i++) {
            words[i] = command[i].data();
        }
        posix_spawn_file_actions_t files;
        posix_spawn_file_actions_init(&files);
        if (output_to_stderr) {
            posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
        }
        const int code = posix_spawnp(&pid_, words[0], &files, nullptr, words.data(), environ);
        posix_spawn_file_actions_destroy(&files);
        if (code != 0) {
            throw SystemError("cannot run " + quote(command[0]), code, "check its name and PATH");
        }
    }
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;

    ~Child()
    {
        for (const int signal : {SIGTERM, SIGKILL}) {
            if (!status()) {
                kill(pid_, signal);
            }
            for (const Nanoseconds end = now() + 2 * second; !status() && now() < end;) {
                sleep_until(now() + millisecond);
            }
        }
    }

    // As a shell gives it.
    std::optional<int> status()
    {
        if (int raw = 0; !status_ && waitpid(pid_, &raw, WNOHANG) != 0) {
            status_ = WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
        }
        return status_;
    }

private:
    pid_t pid_ = 0;
    std::optional<int> status_;
};

} // namespace

std::optional<int> record(Plan& plan, Sink& sink)
{
    for (const auto& source : plan.sources) {
        source->start(sink);
    }
    std::optional<Child> child;
    if (!plan.command.empty()) {
        child.emplace(plan.command, plan.command_output_to_stderr);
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
        status = child ? child->status() : std::nullopt;
    }
    for (const auto& source : plan.sources) {
        source->stop();
    }
    for (const auto& source : plan.sources) {
        source->poll(sink);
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
    std::map<std::pair<Chunk, std::string>, std::string> latest; // of each task and process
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
    if (type == Chunk::task || type == Chunk::process) {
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
