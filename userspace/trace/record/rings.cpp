// SPDX-License-Identifier: GPL-2.0-only
#include "trace/record/rings.h"

#include "base/error.h"
#include "trace/record/collector.h"

namespace memweir::app {
namespace {

using trace::Chunk;

class RingSource : public trace::Source, Receiver {
public:
    void start(trace::Sink& sink) override
    {
        sink_ = &sink;
        try {
            collector_.emplace(ring_folder());
            collector_->skip_history();
        } catch (const Error& error) {
            note_warning(std::string("no application events: ") + error.what());
        }
    }

    void poll(trace::Sink& sink) override
    {
        sink_ = &sink;
        if (collector_) {
            collector_->poll(*this);
            for (const std::string& text : collector_->take_warnings()) {
                note_warning(text);
            }
        }
    }

private:
    void take_note(std::string_view note) override { sink_->write(Chunk::application_info, note); }
    void take_batch(std::string_view batch) override
    {
        sink_->write(Chunk::application_events, batch);
    }
    void note_warning(const std::string& text) { take_note(std::string(warning_note) + text); }

    std::optional<Collector> collector_;
    trace::Sink* sink_ = nullptr;
};

} // namespace

std::unique_ptr<trace::Source> make_source()
{
    return std::make_unique<RingSource>();
}

} // namespace memweir::app
