// SPDX-License-Identifier: GPL-2.0-only
// The time between two events: `trace pairs` and `trace calls`.
#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "trace/analyse/analysis.h"

#include <algorithm>
#include <bit>

namespace memweir::trace {
namespace {

struct Begun {
    Nanoseconds time = 0;
    int tid = 0;
    TaskTimes times;
    bool wanted = true;
    std::string values;
};

// What has begun and not ended, innermost last.  Ends get lost, so both depth and number are
// capped.
class OpenIntervals {
public:
    void begin(std::int64_t key, Begun begun)
    {
        if (count_ == most_open) {
            forget();
        }
        std::vector<Begun>& stack = stacks_[key];
        if (stack.size() == deepest) {
            stack.erase(stack.begin());
            unmatched_++;
            count_--;
        }
        stack.push_back(std::move(begun));
        count_++;
    }

    std::optional<Begun> end(std::int64_t key)
    {
        const auto found = stacks_.find(key);
        if (found == stacks_.end()) {
            unmatched_++;
            return std::nullopt;
        }
        Begun begun = std::move(found->second.back());
        found->second.pop_back();
        count_--;
        if (found->second.empty()) {
            stacks_.erase(found);
        }
        return begun;
    }

    // After a loss, an end might meet the wrong beginning.
    void forget()
    {
        unmatched_ += std::exchange(count_, 0);
        stacks_.clear();
    }

    [[nodiscard]] std::int64_t unmatched() const { return unmatched_ + count_; }

private:
    static constexpr std::size_t deepest = 64;
    static constexpr std::int64_t most_open = 65536;

    std::unordered_map<std::int64_t, std::vector<Begun>> stacks_;
    std::int64_t count_ = 0;
    std::int64_t unmatched_ = 0;
};

struct Selector {
    Selector(const Reader& reader, std::string_view text)
        : types(reader.types_named(trim(text.substr(0, text.find(',')))))
    {
        if (text.find(',') != text.npos) {
            filter = Filter(text.substr(text.find(',') + 1));
            filter.check(types);
        }
    }

    [[nodiscard]] bool selects(const Event& event) const
    {
        return std::find(types.begin(), types.end(), event.type) != types.end() &&
               filter.hold_for(event);
    }

    std::vector<const EventType*> types;
    Filter filter;
};

// Rounds down to its `bits` leading bits.
Nanoseconds coarse(Nanoseconds length, int bits)
{
    const auto width = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(length)));
    const int shift = std::max(width - bits, 0);
    return length >> shift << shift;
}

class Pairs : public Analysis {
public:
    Pairs(const Reader& reader, std::string_view begin, std::string_view end, std::string_view by)
        : reader_(reader), begin_(reader, begin), end_(reader, end), by_(by)
    {
        for (const EventType* type : {begin_.types[0], end_.types[0]}) {
            const Field* field = type->find(by);
            if (by != "task" && by != "cpu" && by != "none" &&
                (field == nullptr || field->is_text())) {
                throw UsageError(fmt::format("{} has no number called {}", type->name, quote(by)),
                                 "--by takes task, cpu, none or a field of both events");
            }
        }
    }

    void take(const Event& event, Timeline& timeline) override
    {
        if (event.after_loss) {
            open_.forget();
        }
        // The end comes first, so that one event for both gives the time from each to the next.
        if (const auto begun = end_.selects(event) ? open_.end(key(event)) : std::nullopt) {
            const Nanoseconds length = event.time - begun->time;
            lengths_.add(length);
            counts_[coarse(length, 11)]++;
            if (begun->tid > 0) {
                add_to(on_cpu_, (timeline.times(begun->tid) - begun->times).running);
            }
        }
        if (begin_.selects(event)) {
            open_.begin(key(event), {event.time, event.tid, timeline.times(event.tid), true, ""});
        }
    }

    void report(Sheets& sheets, Timeline& /*timeline*/) override
    {
        const Nanoseconds span = reader_.span();
        sheets
            .add("pairs", "Pairs",
                 "count:>COUNT, min_ns:>MIN, mean_ns:>MEAN, p50_ns:>50%, p90_ns:>90%, "
                 "p99_ns:>99%, p999_ns:>99.9%, max_ns:>MAX, time_percent:>OF THE TIME, "
                 "cpu_percent:>OF A CPU, unmatched:>UNMATCHED")
            .add({lengths_.count, time_cell(lengths_.least), time_cell(lengths_.mean()),
                  quantile(500), quantile(900), quantile(990), quantile(999),
                  time_cell(lengths_.most), share_cell(lengths_.total, span),
                  reader_.has(Kind::sched_switch) ? share_cell(on_cpu_, span) : Cell(),
                  open_.unmatched()});

        // As fine as fits on a screen.
        std::map<Nanoseconds, std::int64_t> bars;
        std::int64_t tallest = 1;
        for (int bits = 8; bits > 0 && (bars.empty() || bars.size() > 20); bits--) {
            bars.clear();
            for (const auto& [length, count] : counts_) {
                tallest = std::max(tallest, bars[coarse(length, bits)] += count);
            }
        }
        Sheet& histogram =
            sheets.add("histogram", "Histogram", "from_ns:>FROM, count:>COUNT, bar:");
        for (const auto& [from, count] : bars) {
            const auto width = static_cast<std::size_t>((40 * count + tallest - 1) / tallest);
            histogram.add({time_cell(from), count, std::string(width, '#')});
        }
    }

private:
    [[nodiscard]] std::int64_t key(const Event& event) const
    {
        if (by_ == "task") {
            // Every CPU has an idle task numbered 0.
            return event.tid != 0 ? event.tid : -2 - event.cpu;
        }
        return by_ == "cpu" ? event.cpu : by_ == "none" ? 0 : event.number(by_);
    }

    [[nodiscard]] Cell quantile(std::int64_t per_mille) const
    {
        std::int64_t seen = 0;
        for (const auto& [length, count] : counts_) {
            seen += count;
            if (1000 * seen >= per_mille * lengths_.count) {
                return time_cell(std::max(length, lengths_.least));
            }
        }
        return {};
    }

    const Reader& reader_;
    Selector begin_;
    Selector end_;
    std::string by_;
    OpenIntervals open_;
    Summary lengths_;
    std::map<Nanoseconds, std::int64_t> counts_; // to 0.1%
    Nanoseconds on_cpu_ = 0;
};

std::string values_of(const Event& event)
{
    std::string values;
    for (const Field& field : event.type->fields) {
        if (!field.name.starts_with("__")) {
            values += (values.empty() ? "" : " ") + field.name + '=';
            // What is this large is most likely a pointer.
            const std::int64_t value = field.number(event.data);
            const bool small = value > -0x1000000 && value < 0x1000000;
            Field{"", field.offset, field.size, small ? field.style : Field::Style::address}.print(
                values, event.data);
        }
    }
    return values;
}

class Calls : public Analysis {
public:
    Calls(const Reader& reader, const CallQuery& query)
        : reader_(reader), query_(query), slowest_(query.top)
    {
        for (const EventType* type : reader.types()) {
            if (type->kind == Kind::call && type->name == query.function) {
                call_ = type;
            } else if (type->kind == Kind::call_return &&
                       type->name == query.function + "_return") {
                return_ = type;
            }
        }
        if (call_ == nullptr || return_ == nullptr) {
            throw Error("the recording has no probe of " + quote(query.function),
                        "record with --probe");
        }
        query.where.check({call_, return_});
    }

    void take(const Event& event, Timeline& timeline) override
    {
        if (event.after_loss) {
            open_.forget();
        }
        if (event.type == call_) {
            open_.begin(event.tid, {event.time, event.tid, timeline.times(event.tid),
                                    query_.where.hold_for(event), values_of(event)});
        } else if (event.type == return_) {
            const auto begun = open_.end(event.tid);
            if (begun && begun->wanted && query_.where.hold_for(event)) {
                note(*begun, event, timeline.times(event.tid) - begun->times);
            }
        }
    }

    void report(Sheets& sheets, Timeline& /*timeline*/) override
    {
        Sheet& programs = sheets.add(
            "programs",
            fmt::format("Calls of {} ({} unmatched)", query_.function, open_.unmatched()),
            "program:PROGRAM, calls:>CALLS, wall_ns:>WALL, cpu_ns:>ON CPU, held_ns:>HELD, "
            "wall_per_call_ns:>WALL/CALL, cpu_per_call_ns:>CPU/CALL, held_per_call_ns:>HELD/CALL, "
            "max_wall_ns:>LONGEST");
        for (const auto& [name, program] : programs_) {
            programs.add({name, program.wall.count, time_cell(program.wall.total),
                          time_cell(program.cpu.total), held_cell(reader_, program.held.total),
                          time_cell(program.wall.mean()), time_cell(program.cpu.mean()),
                          held_cell(reader_, program.held.mean()), time_cell(program.wall.most)});
        }
        programs.keep_top(query_.sort == "calls" ? "calls"
                                                 : replace_all(query_.sort, "-", "_") + "_ns",
                          sheets.top);
        slowest_.fill(sheets.add("calls", "Single calls",
                                 "time_ns:>TIME, tid:>TID, program:PROGRAM, wall_ns:>WALL, "
                                 "cpu_ns:>ON CPU, held_ns:>HELD, values:VALUES"));
    }

private:
    struct Program {
        Summary wall, cpu, held;
    };

    void note(const Begun& begun, const Event& end, const TaskTimes& times)
    {
        const std::string& name = reader_.task_name(reader_.process_of(end.tid));
        const Nanoseconds wall = end.time - begun.time;
        Program& program = programs_[name];
        program.wall.add(wall);
        program.cpu.add(times.running);
        program.held.add(times.held);
        const Nanoseconds score = query_.sort.starts_with("cpu")    ? times.running
                                  : query_.sort.starts_with("held") ? times.held
                                                                    : wall;
        if (slowest_.admits(score)) {
            slowest_.add(score, {moment_cell(begun.time), end.tid, name, time_cell(wall),
                                 time_cell(times.running), held_cell(reader_, times.held),
                                 trim(begun.values + ' ' + values_of(end))});
        }
    }

    const Reader& reader_;
    CallQuery query_;
    const EventType* call_ = nullptr;
    const EventType* return_ = nullptr;
    OpenIntervals open_;
    std::map<std::string, Program> programs_;
    Ranking slowest_;
};

} // namespace

std::unique_ptr<Analysis> analyse_pairs(const Reader& reader, std::string_view begin,
                                        std::string_view end, std::string_view by)
{
    return std::make_unique<Pairs>(reader, begin, end, by);
}

std::unique_ptr<Analysis> analyse_calls(const Reader& reader, const CallQuery& query)
{
    return std::make_unique<Calls>(reader, query);
}

} // namespace memweir::trace
