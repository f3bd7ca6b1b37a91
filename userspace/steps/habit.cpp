// SPDX-License-Identifier: GPL-2.0-only
#include "steps/habit.h"

#include <algorithm>
#include <array>
#include <map>
#include <vector>

namespace memweir {
namespace {

using Source = Wake::Source;
using Times = std::vector<Nanoseconds>;

// Waits in mid-step that may lie between two releases.
constexpr std::size_t most_naps = 24;
constexpr std::size_t enough_to_doubt = 4;

Nanoseconds median(Times times)
{
    std::ranges::sort(times);
    return times.empty() ? 0 : times[(times.size() - 1) / 2];
}

// Start-up and exit may have one long wait each, which is not to outweigh the rest.
Nanoseconds usual_longest(Times times)
{
    std::ranges::sort(times, std::greater());
    return times[std::min<std::size_t>(2, (times.size() - 1) / 2)];
}

Times gaps_of(const Times& times, std::size_t stride = 1)
{
    Times gaps;
    for (std::size_t i = stride; i < times.size(); i++) {
        gaps.push_back(times[i] - times[i - stride]);
    }
    return gaps;
}

bool are_regular(const Times& times)
{
    const Nanoseconds middle = median(times);
    const auto alike = std::ranges::count_if(
        times, [&](Nanoseconds time) { return std::abs(time - middle) <= middle / 8; });
    return middle > 0 && 4 * static_cast<std::size_t>(alike) >= 3 * times.size();
}

// The shortest period that absolute timers keep exactly, for most of the time.
std::optional<Habit> find_clock(std::span<const Wake> wakes)
{
    std::map<Nanoseconds, Nanoseconds> slept; // by expiry, on whichever clock
    Times releases;
    Times all_sleeps;
    for (const Wake& wake : wakes) {
        if (wake.absolute) {
            all_sleeps.push_back(wake.slept);
            slept[wake.asked] = wake.slept;
            releases.push_back(wake.release);
        }
    }
    if (slept.size() < 3) {
        return std::nullopt;
    }
    std::ranges::sort(releases);
    const Times gaps = gaps_of(releases);
    const Nanoseconds longest = usual_longest(gaps);
    Nanoseconds span = 0;
    for (const Nanoseconds gap : gaps) {
        span += std::min(gap, longest);
    }
    Times times;
    std::map<Nanoseconds, int> distances;
    for (const auto& [time, length] : slept) {
        for (std::size_t i = times.size() - std::min(times.size(), most_naps); i < times.size();) {
            distances[time - times[i++]]++;
        }
        times.push_back(time);
    }
    for (const auto& [period, count] : distances) {
        std::map<Nanoseconds, Times> phases; // the sleeps before each
        for (std::size_t i = 0; count > 1 && i < times.size(); i++) {
            if (slept.contains(times[i] + period) && slept.contains(times[i] + 2 * period)) {
                phases[times[i] % period].push_back(slept[times[i] + period]);
            }
        }
        std::optional<Habit> best;
        for (const auto& [phase, sleeps] : phases) {
            const bool lasts = static_cast<Nanoseconds>(2 * (sleeps.size() + 1)) > span / period;
            if (lasts && (!best || median(sleeps) > best->idle)) {
                best = Habit{Source::timer, median(sleeps), period, phase};
            }
        }
        // A period that is not exact may still have a multiple that is.
        if (best && are_regular(gaps) && median(gaps) < period * 2 / 3 &&
            median(all_sleeps) > best->idle * 3 / 4) {
            return std::nullopt;
        }
        if (best) {
            return best;
        }
    }
    return std::nullopt;
}

Times releases_of(const std::vector<Wake>& wakes, Source source)
{
    Times releases;
    for (const Wake& wake : wakes) {
        if (wake.source == source) {
            releases.push_back(wake.release);
        }
    }
    return releases;
}

// With no such clock, its wait for work is the kind that takes most of its time.
Habit find_longest_wait(const std::vector<Wake>& wakes)
{
    Times sleeps;
    for (const Wake& wake : wakes) {
        sleeps.push_back(wake.slept);
    }
    const Nanoseconds longest = usual_longest(sleeps);
    const auto weight = [&](const Wake& wake) { return std::min(wake.slept, longest) / 64 + 1; };
    std::array<Nanoseconds, 3> weights{};
    for (const Wake& wake : wakes) {
        weights.at(static_cast<std::size_t>(wake.source)) += weight(wake);
    }
    auto* most = std::ranges::max_element(weights);
    // A member may wait longer for a device than for its next call, and yet lead nothing.
    const Times calls = releases_of(wakes, Source::call);
    if (most == &weights[static_cast<std::size_t>(Source::interrupt)] &&
        weights.back() >= *most / 16 && calls.size() >= enough_to_doubt &&
        are_regular(gaps_of(calls))) {
        most = &weights.back();
    }
    Habit habit{static_cast<Source>(most - weights.begin())};

    std::multimap<Nanoseconds, Nanoseconds> by_length;
    std::map<int, Nanoseconds> by_caller;
    for (const Wake& wake : wakes) {
        if (wake.source == habit.source) {
            by_length.emplace(std::min(wake.slept, longest), weight(wake));
            by_caller[wake.caller] += weight(wake);
        }
    }
    Nanoseconds sum = 0;
    for (auto sleep = by_length.begin(); sum < *most - sum; ++sleep) {
        sum += sleep->second;
        habit.idle = sleep->first;
    }
    // The owner of a lock wakes it too, but for less of its time.
    const Nanoseconds top = std::ranges::max_element(by_caller, {}, [](const auto& entry) {
                                return entry.second;
                            })->second;
    for (const auto& [caller, share] : by_caller) {
        if (share >= top / 2) {
            habit.callers.insert(caller);
        }
    }
    return habit;
}

void find_period(Habit& habit, const std::vector<Wake>& wakes)
{
    Times releases;
    Times sleeps;
    std::size_t others = 0;
    for (const Wake& wake : wakes) {
        if (wake.source != habit.source) {
            others++;
        } else if (habit.is_long(wake)) {
            releases.push_back(wake.release);
            sleeps.push_back(wake.slept);
        }
    }
    habit.naps = 8 * (wakes.size() - others - sleeps.size()) > sleeps.size() + 8;
    const Times gaps = gaps_of(releases);
    if (are_regular(gaps) || (habit.source == Source::timer && are_regular(sleeps))) {
        habit.period = median(gaps);
    } else {
        // Two or three long waits in each cycle, of which any may be the one for work.
        const bool cycles =
            habit.source == Source::interrupt &&
            (are_regular(gaps_of(releases, 2)) || are_regular(gaps_of(releases, 3)));
        habit.unclear = gaps.size() >= enough_to_doubt &&
                        (habit.source == Source::timer || cycles || 4 * others > wakes.size());
    }
}

} // namespace

bool Habit::is_on_time(const Wake& wake, const std::optional<Wake>& last) const
{
    if (period == 0 || wake.source != source) {
        return false;
    }
    if (anchor) {
        return wake.absolute && ((wake.asked - *anchor) % period == 0 ||
                                 (last && (wake.asked - last->asked) % period == 0));
    }
    // A late step's nap could fall on the next release by chance.
    const Nanoseconds gap = last ? wake.release - last->release : 0;
    return !naps && gap > period / 2 && (gap + period / 16) % period <= period / 8;
}

bool Habit::begins(const Wake& wake, const std::optional<Wake>& last) const
{
    if (wake.source != source) {
        // A time-out, after no work has come.
        return wake.source == Source::timer && wake.slept > 2 * std::max(idle, period);
    }
    if (source == Source::call) {
        return wake.slept >= 0 && callers.contains(wake.caller) &&
               (!wake.called_again || is_long(wake));
    }
    if (period == 0 || is_on_time(wake, last)) {
        return true;
    }
    // A loop may set its clock anew after an overrun.
    if (anchor) {
        return wake.absolute && is_long(wake) && last && wake.release - last->release > period;
    }
    return is_long(wake) && (!last || wake.release - last->release >= period / 2);
}

std::optional<Habit> learn_habit(std::span<const Wake> wakes)
{
    std::optional<Habit> habit = find_clock(wakes);
    std::vector<Wake> unasked(wakes.begin(), wakes.end());
    std::erase_if(unasked, [](const Wake& wake) { return wake.source == Source::reply; });
    if (!habit && unasked.size() < 2) {
        return std::nullopt;
    }
    if (!habit) {
        habit = find_longest_wait(unasked);
        find_period(*habit, unasked);
    }
    Times pauses;
    std::optional<Wake> last;
    for (const Wake& wake : wakes) {
        if (habit->begins(wake, last)) {
            last = wake;
        } else {
            pauses.push_back(wake.slept);
        }
    }
    habit->pause = pauses.size() > enough_to_doubt ? usual_longest(pauses) : 0;
    return habit;
}

} // namespace memweir
