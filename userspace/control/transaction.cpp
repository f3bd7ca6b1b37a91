// SPDX-License-Identifier: GPL-2.0-only
#include "control/transaction.h"

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "control/module.h"
#include "control/refusal.h"

#include <algorithm>
#include <csignal>
#include <memweir_ranges.h>
#include <set>
#include <utility>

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

// A group's files are in a numbered folder, which the module makes when the group is added.
class Writer {
public:
    explicit Writer(Module& module) : module_(module) {}

    void write(const Setting& setting, const std::string& value)
    {
        if (setting.group.empty()) {
            module_.write(setting.file(), value);
            return;
        }
        if (!folders_.contains(setting.group)) {
            module_.write("groups/add", setting.group);
            added_.insert(setting.group);
            module_.for_each_group([&](const Group& group, const std::string& folder) {
                if (group.path == setting.group) {
                    folders_[group.path] = folder;
                }
            });
        }
        module_.write(folders_[setting.group] + std::string(setting.knob->file), value);
    }

    void remove(const Group& group)
    {
        module_.write("groups/remove", group.path);
        folders_.erase(group.path);
        added_.erase(group.path);
    }

    [[nodiscard]] bool has_added(const Group& group) const { return added_.contains(group.path); }

private:
    Module& module_;
    std::map<std::string, std::string> folders_;
    std::set<std::string> added_;
};

// The module checks each write against the other settings.  Whatever makes room goes first, and
// whatever takes it goes last, so every state between two valid ones is valid too.
enum Phase { relax, neutral, tighten };

Phase phase_of(const Setting& change, const std::string& old)
{
    if (change.knob->kind == Knob::Kind::event || change.knob->kind == Knob::Kind::sharing) {
        return neutral;
    }
    const bool higher = sysfs_number(change.value) > sysfs_number(old);
    return higher == change.knob->higher_relaxes ? relax : tighten;
}

// Any write makes a faulted core try again.
bool is_retry(const Module& module, const Setting& change)
{
    return change.group.empty() && change.knob->kind == Knob::Kind::limit &&
           change.value != "max" && module.read(cpu_file(change.cpu, "state")) == "fault";
}

class Transaction {
public:
    Transaction(Module& module, const Settings& changes)
        : module_(module), changes_(changes), before_(read_settings(module)),
          after_(check_changes(module, before_, changes)), writer_(module)
    {
    }

    void commit()
    {
        const SignalsDeferred deferred;
        try {
            write_phase(relax);
            remove_idle_groups();
            write_phase(neutral);
            write_phase(tighten);
        } catch (const SystemError& failure) {
            const Error error = explain_refusal(writing_, after_, failure);
            const std::vector<std::string> stuck = undo();
            throw Error(fmt::format("{}; {}", error.what(),
                                    stuck.empty() ? "nothing was changed"
                                                  : "could not put back " + join(stuck, ", ")),
                        error.cure());
        }
    }

private:
    void write_phase(Phase phase)
    {
        for (const auto& [key, change] : changes_.all()) {
            const std::string old = before_.value_for(change);
            if (phase_of(change, old) == phase &&
                (resolved_value(change) != old || is_retry(module_, change))) {
                writing_ = &change;
                writer_.write(change, change.value);
                done_.push_back(std::exchange(writing_, nullptr));
            }
        }
    }

    void remove_idle_groups()
    {
        const std::vector<Group> named = changes_.groups();
        for (const Group& group : before_.groups()) {
            if (std::ranges::binary_search(named, group) && after_.idle(group)) {
                writer_.remove(group);
            }
        }
    }

    // Returns what could not be put back.
    std::vector<std::string> undo()
    {
        std::vector<std::string> stuck;
        const auto attempt = [&](const std::string& what, const auto& action) {
            try {
                action();
            } catch (const Error&) {
                stuck.push_back(what);
            }
        };
        // New groups go first: those that were removed may need their places.
        const std::vector<Group> old_groups = before_.groups();
        const auto is_new = [&](const Group& group) {
            return !group.path.empty() && !std::ranges::binary_search(old_groups, group);
        };
        for (const Group& group : changes_.groups()) {
            if (is_new(group) && writer_.has_added(group)) {
                attempt("group " + printable(group.path), [&] { writer_.remove(group); });
            }
        }
        std::erase_if(done_, [&](const Setting* write) { return is_new(Group(write->group)); });
        for (; !done_.empty(); done_.pop_back()) {
            const Setting& write = *done_.back();
            const std::string old = before_.value_for(write);
            // The module tries an event that is named, and may refuse what was its own default.
            const bool was_default = write.knob->kind == Knob::Kind::event && old != "none" &&
                                     old == default_event(*write.knob, write.cpu);
            attempt(fmt::format("{}{} (it was {})", write.file(),
                                write.group.empty() ? "" : " of " + write.owner(), old),
                    [&] { writer_.write(write, was_default ? "default" : old); });
        }
        return stuck;
    }

    Module& module_;
    const Settings& changes_;
    const Settings before_;
    const Settings after_;
    Writer writer_;
    const Setting* writing_ = nullptr;
    std::vector<const Setting*> done_;
};

// For writes that only make room: they need no order, no check and no undoing.
template <typename Writes>
void lift(Writes writes)
{
    const SignalsDeferred deferred;
    try {
        writes();
    } catch (const SystemError& failure) {
        throw explain_refusal(nullptr, {}, failure);
    }
}

void make_idle(Module& module, const std::string& file, const Knob& knob)
{
    if (module.read(file) != idle_value(knob)) {
        module.write(file, idle_value(knob));
    }
}

} // namespace

Rate lowest_limit(std::uint64_t period_us, std::uint64_t bytes_per_event)
{
    return mw_min_limit(static_cast<u32>(period_us), static_cast<u32>(bytes_per_event));
}

Settings check_settings(const Module& module, const Settings& changes)
{
    return check_changes(module, read_settings(module), changes);
}

void apply_settings(Module& module, const Settings& changes)
{
    Transaction(module, changes).commit();
}

void clear_cpus(Module& module, const CpuList& cpus)
{
    lift([&] {
        for (const unsigned cpu : cpus) {
            for (const Knob& knob : all_knobs()) {
                if (knob.is_for(Knob::cpu) && knob.is_for(Knob::group)) {
                    make_idle(module, cpu_file(cpu, knob.file), knob);
                }
            }
        }
    });
}

std::size_t clear_groups(Module& module, const std::function<bool(const Group&)>& chosen)
{
    std::size_t count = 0;
    lift([&] {
        module.for_each_group([&](const Group& group, const std::string& folder) {
            if (chosen(group) && module.number(folder + "temporary") == 0) {
                module.write("groups/remove", group.path);
                count++;
            }
        });
    });
    return count;
}

void clear_all(Module& module)
{
    const SignalsDeferred deferred;
    clear_cpus(module, module.cpus());
    clear_groups(module, [](const Group&) { return true; });
    lift([&] { make_idle(module, "protect_priority", knob("protect_priority")); });
}

} // namespace memweir
