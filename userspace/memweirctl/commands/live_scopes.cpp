// SPDX-License-Identifier: GPL-2.0-only
#include "memweirctl/commands/live_scopes.h"

#if MEMWEIR_TRACE
#include "trace/format/decoder.h"
#include "trace/record/collector.h"
#include "trace/record/strangers.h"

#include <list>

namespace memweir::cli {
namespace {

class Scopes : app::Receiver {
public:
    Scopes() : collector_(app::ring_folder()) { collector_.skip_history(); }

    explicit Scopes(const app::Stranger& stranger)
        : collector_(stranger.rings(), stranger.root()), stranger_(stranger)
    {
        collector_.skip_history();
    }

    void add_to(std::vector<ScopeEvent>& events)
    {
        collector_.poll(*this);
        std::ranges::move(std::exchange(events_, {}), std::back_inserter(events));
    }

private:
    void take_note(std::string_view note) override { decoder_.take_note(note); }

    void take_batch(std::string_view batch) override
    {
        for (const app::Record& record : decoder_.decode(batch)) {
            const bool scope =
                record.site != nullptr && record.site->kind == app::Site::Kind::scope;
            ScopeEvent event{record.time,
                             stranger_ ? stranger_->our_id(record.tid) : record.tid,
                             scope ? record.name() : "",
                             std::nullopt,
                             scope && record.ends_scope,
                             record.lost_before > 0};
            if (scope && !record.values.empty()) {
                event.deadline = static_cast<Nanoseconds>(record.values[0].word);
            }
            if (event.deadline || event.ends || event.after_loss) {
                events_.push_back(std::move(event));
            }
        }
    }

    app::Collector collector_;
    std::optional<app::Stranger> stranger_;
    app::Decoder decoder_;
    std::vector<ScopeEvent> events_;
};

} // namespace

ScopeSource live_scopes(const BenchPlan& plan)
{
    const auto all = std::make_shared<std::list<Scopes>>();
    if (exists(app::ring_folder())) {
        all->emplace_back();
    }
    if (plan.command.empty()) {
        for (const app::Stranger& stranger : app::strangers_among(plan.running_threads())) {
            all->emplace_back(stranger);
        }
    }
    return [all] {
        std::vector<ScopeEvent> events;
        for (Scopes& scopes : *all) {
            scopes.add_to(events);
        }
        return events;
    };
}

} // namespace memweir::cli
#else
memweir::ScopeSource memweir::cli::live_scopes(const BenchPlan& /*plan*/)
{
    return {};
}
#endif
