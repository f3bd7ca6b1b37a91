// SPDX-License-Identifier: GPL-2.0-only
#include "memweirctl/commands/live_scopes.h"

#if MEMWEIR_TRACE
#include "trace/format/decoder.h"
#include "trace/record/collector.h"

namespace memweir::cli {
namespace {

class Scopes : app::Receiver {
public:
    Scopes() { collector_.skip_history(); }

    std::vector<ScopeEvent> take()
    {
        collector_.poll(*this);
        return std::exchange(events_, {});
    }

private:
    void take_note(std::string_view note) override { decoder_.take_note(note); }

    void take_batch(std::string_view batch) override
    {
        for (const app::Record& record : decoder_.decode(batch)) {
            const bool scope =
                record.site != nullptr && record.site->kind == app::Site::Kind::scope;
            ScopeEvent event{record.time,
                             record.tid,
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

    app::Collector collector_{app::ring_folder()};
    app::Decoder decoder_;
    std::vector<ScopeEvent> events_;
};

} // namespace

ScopeSource live_scopes()
{
    if (!exists(app::ring_folder())) {
        return {};
    }
    return [scopes = std::make_shared<Scopes>()] { return scopes->take(); };
}

} // namespace memweir::cli
#else
memweir::ScopeSource memweir::cli::live_scopes()
{
    return {};
}
#endif
