// SPDX-License-Identifier: GPL-2.0-only
#include "steps/finder.h"

#include <climits>
#include <new>
#include <utility>

namespace memweir {
namespace {

constexpr unsigned most_pending = 1 << 18;

} // namespace

// The finder of one aim.  It only collects what comes out, as no exception may pass through C.
struct StepFinder::Search {
    Aim aim;
    std::size_t number;
    std::vector<Step> steps{};
    std::vector<std::pair<mw_act, mw_turn>> judged{};
    std::unique_ptr<mw_finder, decltype(&mw_finder_destroy)> finder{nullptr, mw_finder_destroy};

    Search(Aim wanted, std::size_t place, Nanoseconds patience)
        : aim(std::move(wanted)), number(place)
    {
        const mw_finder_plan plan{{is<&Aim::first>, aim.last ? is<&Aim::last> : nullptr, add_step,
                                   this, aim.named, UINT_MAX},
                                  patience,
                                  most_pending,
                                  number == 0 ? add_act : nullptr};
        finder.reset(mw_finder_create(&plan));
        if (!finder) {
            throw std::bad_alloc();
        }
    }

    template <Aim::Test Aim::*test>
    static bool is(void* self, const mw_who* who)
    {
        return (static_cast<Search*>(self)->aim.*test)(thread_of(*who));
    }

    static void add_act(void* self, const mw_act* act, const mw_turn* turn)
    {
        static_cast<Search*>(self)->judged.emplace_back(*act, *turn);
    }

    static void add_step(void* self, mw_step* found, const mw_span* span)
    {
        Search& search = *static_cast<Search*>(self);
        Step& step = search.steps.emplace_back(Step{search.number,
                                                    found->begin_ns,
                                                    span->end_ns,
                                                    {},
                                                    found->period_ns,
                                                    found->unclear,
                                                    span->finished});
        for (const mw_member* member = &found->leader; member != nullptr; member = member->next) {
            step.members.push_back({thread_of(member->who), member->caller, member->awaited});
        }
    }
};

StepFinder::StepFinder(const std::vector<Aim>& aims, Nanoseconds patience,
                       std::function<void(Step&&)> out)
    : out_(std::move(out)), wakes_([this](const mw_act& act) {
          if (const int tid = act.who.tid; act.kind == MW_ACT_GOES) {
              note(act.time_ns,
                   [this, tid, time = wakes_.got_cpu(tid)] { scopes_.got_last_cpu(time, tid); });
          }
          take(act);
      }),
      scopes_(out_)
{
    const Aim none{[](const StepThread& /*thread*/) { return false; }};
    for (const Aim& aim : aims.empty() ? std::vector{none} : aims) {
        searches_.push_back(std::make_unique<Search>(aim, searches_.size(), patience));
    }
}

StepFinder::~StepFinder() = default;

void StepFinder::take(const mw_act& act)
{
    for (const auto& search : searches_) {
        if (!mw_finder_take(search->finder.get(), &act)) {
            throw std::bad_alloc();
        }
    }
    give_out();
}

void StepFinder::note(Nanoseconds time, std::function<void()> action)
{
    notes_.push_back(std::move(action));
    take({time, {}, {}, MW_ACT_NOTE});
}

void StepFinder::give_out()
{
    for (const auto& search : searches_) {
        for (const auto& [act, turn] : search->judged) {
            if (act.kind == MW_ACT_NOTE) {
                notes_.front()();
                notes_.pop_front();
            } else {
                scopes_.take(act, turn);
            }
        }
        search->judged.clear();
        for (Step& step : std::exchange(search->steps, {})) {
            out_(std::move(step));
        }
    }
}

void StepFinder::scope_began(Nanoseconds time, int tid, std::string_view name, Nanoseconds deadline)
{
    note(time, [this, time, who = wakes_.thread(tid), text = std::string(name), deadline] {
        scopes_.begin(time, who, text, deadline);
    });
}

void StepFinder::scope_ended(Nanoseconds time, int tid, std::string_view name)
{
    note(time, [this, time, tid, text = std::string(name)] { scopes_.end(time, tid, text); });
}

void StepFinder::events_lost(Nanoseconds time)
{
    wakes_.forget();
    take({time, {}, {}, MW_ACT_ALL_LOST});
}

void StepFinder::scopes_lost(Nanoseconds time, int tid)
{
    note(time, [this, tid] { scopes_.lose(tid); });
}

std::vector<Step> StepFinder::under_way(Nanoseconds time) const
{
    std::vector<Step> steps;
    for (const auto& search : searches_) {
        mw_finder_survey(search->finder.get(), time);
        for (Step& step : std::exchange(search->steps, {})) {
            steps.push_back(std::move(step));
        }
    }
    for (Step& step : scopes_.under_way(time)) {
        steps.push_back(std::move(step));
    }
    return steps;
}

void StepFinder::finish(Nanoseconds time)
{
    for (const auto& search : searches_) {
        mw_finder_judge(search->finder.get(), INT64_MAX);
    }
    give_out();
    for (Step& step : under_way(time)) {
        out_(std::move(step));
    }
}

} // namespace memweir
