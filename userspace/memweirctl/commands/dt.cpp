// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"
#include "base/format.h"
#include "base/text.h"
#include "base/units.h"
#include "board/dt/coverage.h"
#include "board/dt/repair.h"
#include "memweirctl/command.h"
#include "output/json.h"
#include "output/table.h"

#include <sys/stat.h>

namespace memweir::cli {
namespace {

constexpr Option armv7_option{
    "32-bit", "",
    "the tree is for a 32-bit kernel without CONFIG_ARM_PMUV3; implied on one that has no PMU"};

constexpr Option check_options[] = {armv7_option, json_option};

constexpr Option fix_options[] = {
    {"output,o", "FILE", "where to write; a name that ends in .dtbo implies --overlay"},
    {"overlay", "", "write an overlay in place of a whole tree"},
    {"spi", "N,N,...",
     "each core's PMU interrupt, as a GIC SPI number, in the order of 'dt check'"},
    {"ppi", "N", "the PMU interrupt of all cores, as a GIC PPI number: usually 7"},
    {"polling", "", "describe the PMU with no interrupt, so that every core counts and is polled"},
    {"dry-run,n", "", "say what would change, and write nothing"},
    armv7_option,
    json_option,
};

dt::Tree tree_from(const Arguments& arguments)
{
    return arguments.operands().empty() ? dt::load_live_tree()
                                        : dt::load_tree(arguments.operands()[0]);
}

bool armv7_only(const Arguments& arguments)
{
    return arguments.has("32-bit") || dt::needs_armv7_pmu();
}

int run_check(const Arguments& arguments)
{
    const dt::Tree tree = tree_from(arguments);
    const dt::Coverage coverage = dt::check(tree, armv7_only(arguments));
    const std::string model = tree.text(dt::Tree::root, "model");
    const std::string advice = dt::advice_for(tree, armv7_only(arguments));
    const bool ok = has_interrupt(coverage.worst());

    Table table{"CPU", "NODE", "PMU", "INTERRUPT", "FINDING"};
    Json cores = Json::array();
    unsigned cpu = 0;
    for (const dt::CoreCoverage& core : coverage.cores) {
        const auto pmu = core.pmu ? std::optional(tree.path(*core.pmu)) : std::nullopt;
        const auto interrupt =
            core.interrupt.empty() ? std::nullopt : std::optional(core.interrupt);
        table.add({std::to_string(cpu), tree.path(core.node), pmu.value_or("-"),
                   interrupt.value_or("-"),
                   core.reason.empty() ? std::string(explain(core.finding)) : core.reason});
        cores.push(Json::object()
                       .set("cpu", cpu++)
                       .set("node", tree.path(core.node))
                       .set("pmu", pmu)
                       .set("interrupt", interrupt)
                       .set("finding", name_of(core.finding))
                       .set("reason", core.reason.empty() ? Json() : Json(core.reason)));
    }

    if (arguments.has("json")) {
        print(Json::object()
                  .set("model", model)
                  .set("ok", ok)
                  .set("worst", name_of(coverage.worst()))
                  .set("cores", cores)
                  .set("advice", advice.empty() ? Json() : Json(advice))
                  .pretty());
    } else {
        print(printable(model.empty() ? tree.name() : model) + "\n" + table.text() + "\n");
        print(ok ? "Every core has an interrupt. 'memweirctl doctor' proves that it arrives.\n"
                 : "Not every core has an interrupt of its own.\n");
        if (!advice.empty()) {
            print(wrap((ok ? "Note: " : "Cure: ") + printable(advice) + ".", 0));
        }
    }
    return ok ? exit_done : exit_failed;
}

dt::Cells parse_spis(std::string_view text)
{
    dt::Cells spis;
    for (const std::string_view field : split(text, ',')) {
        const auto number = to_code(trim(field));
        if (!number || *number > UINT32_MAX) {
            throw UsageError(fmt::format("{} is not an interrupt number", quote(field)),
                             "give one number for each core, as in 16,17,18,19");
        }
        spis.push_back(static_cast<std::uint32_t>(*number));
    }
    return spis;
}

std::uint32_t parse_ppi(std::string_view text)
{
    return static_cast<std::uint32_t>(parse_count(text, 0, UINT32_MAX));
}

// The original is the way back if the board does not boot.
void keep_original(const std::string& input, const std::string& output)
{
    struct stat in {};
    struct stat out {};
    if (stat(input.c_str(), &in) == 0 && stat(output.c_str(), &out) == 0 &&
        in.st_dev == out.st_dev && in.st_ino == out.st_ino) {
        throw UsageError(fmt::format("{} is the tree that is being read", quote(output)),
                         "write to a new file, and keep the original until the board has booted");
    }
}

int run_fix(const Arguments& arguments)
{
    arguments.at_most_one_of({"spi", "ppi", "polling"});
    const dt::Knowledge knowledge{arguments.get("spi", parse_spis).value_or(dt::Cells()),
                                  arguments.has("polling"), arguments.get("ppi", parse_ppi),
                                  armv7_only(arguments)};
    const std::string output = arguments.text("output").value_or("");
    const bool overlay = arguments.has("overlay") || to_lower(output).ends_with(".dtbo");
    const dt::Tree tree = tree_from(arguments);
    const dt::Repair repair = dt::plan_repair(tree, knowledge);
    const bool write = !repair.edits.empty() && !arguments.has("dry-run");

    if (write && output.empty()) {
        throw UsageError("there is no --output file for the repair, which would " + repair.summary,
                         "add '--output fixed.dtb', or '--output pmu.dtbo' for an overlay");
    }
    if (!repair.edits.empty()) {
        const std::string blob = dt::carry_out(tree, repair, overlay);
        if (write) {
            keep_original(tree.name(), output);
            replace_file(output, blob);
        }
    }
    if (write && !overlay && arguments.operands().empty()) {
        warn("the live tree holds this boot's memory size and command line; for a file to "
             "install, repair the one in /boot");
    }

    if (arguments.has("json")) {
        print(Json::object()
                  .set("repair", repair.edits.empty() ? Json() : Json(repair.summary))
                  .set("polling", repair.polling)
                  .set("overlay", overlay)
                  .set("written", write ? Json(output) : Json())
                  .pretty());
    } else if (repair.edits.empty()) {
        print(repair.polling ? "Nothing to repair: every core counts, and the module will poll.\n"
                             : "Nothing to repair: every core's interrupt is described.\n");
    } else if (write) {
        print(fmt::format("Wrote {} to {}.\nBoot with it, then run 'memweirctl doctor'.\n",
                          printable(output), printable(repair.summary)));
    } else {
        print(fmt::format("Would {}.\n", printable(repair.summary)));
    }
    return exit_done;
}

} // namespace

extern const Command dt_check_command{
    "dt check",
    "[DTB]",
    "say whether a device tree gives each core a PMU interrupt",
    "Say, for each core, whether the device tree describes a PMU interrupt, and exit 1 if a core "
    "has none of its own. DTB is a compiled tree of up to 4 MiB, or a copy of /proc/device-tree; "
    "the default is the running kernel's.\n\n"
    "A description can be wrong. Only 'memweirctl doctor', on the board, proves that an interrupt "
    "arrives.",
    check_options,
    "memweirctl dt check\n"
    "memweirctl dt check /boot/dtbs/bcm2712-rpi-5-b.dtb",
    run_check,
};

extern const Command dt_fix_command{
    "dt fix",
    "[DTB]",
    "write a device tree or overlay with the PMU interrupts",
    "Write a repaired copy of DTB, or an overlay for it. Where the chip's interrupts are not "
    "known, say what to look up and exit 1. A tree that needs nothing gets no file.\n\n"
    "DTB needs no symbols, but without them the overlay fits that very file only. The boot loader "
    "must apply the overlay: a running kernel is too late.",
    fix_options,
    "memweirctl dt fix bcm2712-rpi-5-b.dtb --output fixed.dtb\n"
    "memweirctl dt fix --output pmu.dtbo\n"
    "memweirctl dt fix guest.dtb --ppi 7 --output fixed.dtb\n"
    "memweirctl dt fix board.dtb --spi 116,117,118,119 --output fixed.dtb",
    run_fix,
};

} // namespace memweir::cli
