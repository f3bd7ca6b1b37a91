// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"
#include "base/format.h"
#include "trace/export/export.h"
#include "trace/format/applications.h"

namespace memweir::trace {

View find_view(const Reader& reader, const ViewChoice& choice)
{
    const auto reopen = [&] {
        auto again = reader.reopen();
        app::attach(*again, choice.binaries);
        return again;
    };
    const auto time_of = [&](const ViewChoice::Moment& moment) {
        if (!moment.from_start) {
            return moment.time;
        }
        const auto again = reopen();
        again->next();
        return again->first_time() + moment.time;
    };
    View view;
    view.from = choice.from ? time_of(*choice.from) : view.from;
    view.to = choice.to ? time_of(*choice.to) : view.to;
    if (view.from > view.to) {
        throw UsageError("--from is later than --to");
    }
    if (choice.miss ||
        (choice.with_misses && (choice.steps.deadline || reader.has(Kind::slice_begin)))) {
        view.misses = find_misses(*reopen(), choice.steps, find_steps(*reopen(), choice.steps));
    }
    if (!choice.miss) {
        view.task = choice.task;
        return view;
    }
    for (const Miss& miss : view.misses) {
        if (static_cast<std::uint64_t>(miss.number) == *choice.miss) {
            const Nanoseconds margin = std::max(miss.step.deadline, millisecond);
            view.from = miss.step.begin - margin;
            view.to = miss.step.end + margin;
            return view;
        }
    }
    throw UsageError(fmt::format("--miss: the recording has {} misses", view.misses.size()),
                     "'memweirctl trace report --only misses' lists them");
}

} // namespace memweir::trace
