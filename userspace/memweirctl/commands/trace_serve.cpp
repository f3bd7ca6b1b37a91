// SPDX-License-Identifier: GPL-2.0-only
#include "base/format.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "memweirctl/commands/trace_capture.h"
#include "trace/export/export.h"
#include "trace/serve/server.h"

#include <sys/mman.h>
#include <unistd.h>

namespace memweir::cli {
namespace {

using namespace trace;

constexpr Option serve_options[] = {
    elf_option,
    {"listen", "ADDRESS", "listen there instead of on 127.0.0.1"},
    {"port", "N", "default 8417; 0 takes a free one"},
    {"token", "", "ask for the token even of the user who starts it"},
    {"ui", "URL", "where Perfetto is (default https://ui.perfetto.dev)"},
    events_option,
    add_option,
    probe_option,
    args_option,
    buffer_option,
};

int run_serve(const Arguments& arguments)
{
    Service service;
    service.ui = arguments.text("ui").value_or("https://ui.perfetto.dev");
    service.with_token = arguments.has("token");
    if (!service.ui.starts_with("http://") && !service.ui.starts_with("https://")) {
        throw UsageError("--ui: " + quote(service.ui) + " is no http or https address");
    }
    catch_interrupts();
    // What is wrong shows now, not at the first click.
    const bool live = arguments.operands().empty();
    const UniqueFd memory(memfd_create("recording", MFD_CLOEXEC));
    const std::string path =
        live ? fmt::format("/proc/self/fd/{}", memory.get()) : arguments.operands()[0];
    if (live) {
        make_plan(arguments);
    } else {
        open_recording(arguments, path);
    }
    service.recording = [&] { return read_file(path, 2 * most_in_memory); };
    service.capture = [&](Nanoseconds length) {
        if (live) {
            Plan plan = make_plan(arguments);
            plan.duration = length;
            plan.go_on = [&](Nanoseconds /*complete*/) {
                return lseek(memory.get(), 0, SEEK_END) < static_cast<off_t>(most_in_memory);
            };
            Output output(path);
            FileSink file(output);
            record(plan, file);
            output.commit();
        }
        const auto reader = open_recording(arguments, path);
        Output trace;
        export_perfetto(*reader, view_of(arguments, *reader, true), trace);
        show_warnings(*reader);
        return std::move(trace.buffer);
    };
    service.announce = [](const std::string& own, const std::string& others) {
        if (others != own) {
            remark("other users need " + others);
        }
        print(own + '\n');
    };
    serve(arguments.text("listen").value_or("127.0.0.1"),
          static_cast<unsigned>(arguments.get("port", count_in<0, 65535>).value_or(8417)), service);
    return exit_done;
}

} // namespace

extern const Command trace_serve_command{
    "trace serve",
    "[FILE]",
    "serve a page that captures a trace and opens it in Perfetto",
    "Print the address of a page with a capture button. The browser saves the trace, or hands it "
    "to Perfetto's UI. With FILE, the button fetches that recording, which needs no root.\n\n"
    "Requests need the token that is printed at the start, except on loopback from the user who "
    "started it, through sudo too. "
    "Requests from other origins, or for other Host names, are refused. Nothing is encrypted: "
    "across a network that you do not trust, forward the port with ssh.",
    serve_options,
    "memweirctl trace serve\n"
    "memweirctl trace serve --listen 192.168.1.20 --add memory",
    run_serve,
};

} // namespace memweir::cli
