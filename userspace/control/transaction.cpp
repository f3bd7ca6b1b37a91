// SPDX-License-Identifier: GPL-2.0-only
#include "control/transaction.h"

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "control/module.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <memweir_ranges.h>

namespace memweir {
namespace {

// Ctrl-C between two writes would leave half of a change.
class SignalsDeferred {
public:
    SignalsDeferred()
    {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, &old_);
    }
    ~SignalsDeferred() { pthread_sigmask(SIG_SETMASK, &old_, nullptr); }
    SignalsDeferred(const SignalsDeferred&) = delete;
    SignalsDeferred& operator=(const SignalsDeferred&) = delete;

private:
    sigset_t old_{};
};

std::string effective_value(const Setting& setting)
{
    return setting.value == "default" ? default_event(*setting.knob, setting.cpu) : setting.value;
}

std::string located(const Setting& setting, const std::string& cause)
{
    return setting.origin.empty() ? cause : setting.origin + ": " + cause;
}

Error no_event(const Setting& limit, const Direction& direction)
{
    return Error(located(limit, fmt::format("CPU {} would have a {} limit but no {} event",
                                            limit.cpu, direction.name, direction.name)),
                 fmt::format("set that limit to max, or choose a --{} from "
                             "'memweirctl events --list'",
                             direction.event.option));
}

void check_limit(const Settings& after, const Setting& limit, const Direction& direction)
{
    if (limit.value == "max") {
        return;
    }
    if (effective_value(*after.find(direction.event, limit.cpu)) == "none") {
        throw no_event(limit, direction);
    }
    const std::uint64_t period_us = after.number(knob("period"));
    const std::uint64_t bytes = after.number(direction.bytes_per_event, limit.cpu);
    const Rate lowest = lowest_limit(period_us, bytes);
    if (sysfs_number(limit.value) < lowest) {
        const bool longer_helps = lowest > lowest_limit(knob("period").most, bytes);
        throw Error(
            located(limit,
                    fmt::format("CPU {}: a {} limit of {} is too small to enforce with a "
                                "period of {}",
                                limit.cpu, limit.knob->key, format_knob(*limit.knob, limit.value),
                                format_knob(knob("period"), std::to_string(period_us)))),
            fmt::format("give at least {}{}", format_limit_exactly(lowest),
                        longer_helps ? ", or a longer period" : ""));
    }
}

// The errnos are those of docs/ABI/sysfs-kernel-memweir.
Error explain(const Setting& setting, const Settings& after, const SystemError& error)
{
    const std::string what =
        fmt::format("{}{} = {}", setting.knob->per_cpu ? fmt::format("CPU {}: ", setting.cpu) : "",
                    setting.knob->key, format_knob(*setting.knob, setting.value));
    std::string event = "the event";
    for (const Direction& direction : directions()) {
        if (setting.knob->file.starts_with(direction.name)) {
            event = "event " + effective_value(*after.find(direction.event, setting.cpu));
        }
    }
    const auto refusal = [&](const std::string& cause, const std::string& cure) {
        return Error(located(setting, what + ": " + cause), cure);
    };
    const std::string other_event = "choose another from 'memweirctl events --list'";
    switch (error.code()) {
    case EACCES:
    case EPERM:
        return Error("only root may change memweir's settings", "run it again with sudo");
    case ENODEV:
        return refusal("there is no PMU that takes " + event,
                       "'memweirctl doctor' tells whether the PMU is missing; if it is not, " +
                           other_event);
    case ENODATA:
        return refusal(event + " counts nothing under load, so this PMU lacks it", other_event);
    case EDOM:
        return refusal(event + " counts even while the core waits, so no hold can limit it",
                       other_event);
    case EBUSY:
        return refusal("all of the PMU's counters are taken",
                       "stop other users of perf, or turn off kernel.nmi_watchdog");
    case ERANGE:
        return refusal("it is out of range, or leaves a limit below its minimum",
                       "'memweirctl status --json' shows each min_limit");
    case EOPNOTSUPP:
        return refusal("this kernel cannot do it", "the end of 'dmesg' says why");
    default:
        return refusal(error.what(), "the end of 'dmesg' may say why");
    }
}

// The module checks each write against the other settings.  Whatever makes room goes first, and
// whatever takes it goes last, so every state between two valid ones is valid too.
int phase_of(const Setting& change, const Setting& old)
{
    if (change.knob->kind == Knob::Kind::event || change.knob->kind == Knob::Kind::sharing) {
        return 1;
    }
    const bool higher = sysfs_number(change.value) > sysfs_number(old.value);
    return higher == change.knob->higher_relaxes ? 0 : 2;
}

std::vector<Setting> plan_writes(const Module& module, const Settings& before,
                                 const Settings& changes)
{
    std::vector<Setting> writes;
    for (const int phase : {0, 1, 2}) {
        for (const auto& [key, change] : changes.all()) {
            const Setting& old = *before.find(*change.knob, change.cpu);
            if (phase_of(change, old) != phase) {
                continue;
            }
            // Any write makes a faulted core try again.
            const bool retry = change.knob->kind == Knob::Kind::limit && change.value != "max" &&
                               module.read(cpu_file(change.cpu, "state")) == "fault";
            if (effective_value(change) != old.value || retry) {
                writes.push_back(change);
            }
        }
    }
    return writes;
}

// Returns the files that could not be put back.
std::vector<std::string> undo(Module& module, const Settings& before, std::span<const Setting> done)
{
    std::vector<std::string> stuck;
    for (; !done.empty(); done = done.first(done.size() - 1)) {
        const Setting& write = done.back();
        const std::string& old = before.value(*write.knob, write.cpu);
        // The module tries an event that is named, and may refuse what was its own default.
        const bool was_default = write.knob->kind == Knob::Kind::event && old != "none" &&
                                 old == default_event(*write.knob, write.cpu);
        try {
            module.write(write.file(), was_default ? "default" : old);
        } catch (const Error&) {
            stuck.push_back(fmt::format("{} (it was {})", write.file(), old));
        }
    }
    return stuck;
}

Settings check_against(const Module& module, const Settings& before, const Settings& changes)
{
    module.require_cpus(changes.cpus());
    Settings after = before;
    after.merge(changes);
    for (const unsigned cpu : after.cpus()) {
        for (const Direction& direction : directions()) {
            check_limit(after, *after.find(direction.limit, cpu), direction);
            check_limit(after, *after.find(direction.protected_limit, cpu), direction);
        }
    }
    return after;
}

} // namespace

Rate lowest_limit(std::uint64_t period_us, std::uint64_t bytes_per_event)
{
    return mw_min_limit(static_cast<u32>(period_us), static_cast<u32>(bytes_per_event));
}

Settings check_settings(const Module& module, const Settings& changes)
{
    return check_against(module, read_settings(module), changes);
}

void apply_settings(Module& module, const Settings& changes)
{
    const Settings before = read_settings(module);
    const Settings after = check_against(module, before, changes);
    const std::vector<Setting> writes = plan_writes(module, before, changes);

    const SignalsDeferred deferred;
    for (std::size_t i = 0; i < writes.size(); i++) {
        try {
            module.write(writes[i].file(), writes[i].value);
        } catch (const SystemError& failure) {
            const Error error = explain(writes[i], after, failure);
            const auto stuck = undo(module, before, std::span(writes).first(i));
            const std::string outcome =
                stuck.empty() ? "nothing was changed" : "could not put back " + join(stuck, ", ");
            throw Error(fmt::format("{}; {}", error.what(), outcome), error.cure());
        }
    }
}

TemporarySettings::TemporarySettings(Module& module)
    : module_(module), original_(read_settings(module))
{
}

TemporarySettings::~TemporarySettings()
{
    try {
        restore();
    } catch (const std::exception&) {
        // Another error is already on its way to the user.
    }
}

void TemporarySettings::apply(const Settings& changes)
{
    Settings wanted = undo_;
    wanted.merge(changes);
    apply_settings(module_, wanted);
    for (const auto& [key, change] : changes.all()) {
        undo_.put(*original_.find(*change.knob, change.cpu));
    }
}

void TemporarySettings::restore()
{
    if (!undo_.all().empty()) {
        apply_settings(module_, undo_);
        undo_ = Settings();
    }
}

} // namespace memweir
