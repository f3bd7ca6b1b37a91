// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"
#include "base/format.h"
#include "base/text.h"
#include "board/dt/report.h"
#include "memweirctl/commands/shared.h"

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
    print(render(tree, coverage, dt::advice_for(tree, armv7_only(arguments)), form_of(arguments)));
    return has_interrupt(coverage.worst()) ? exit_done : exit_failed;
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
    // A dry run checks the repair too.
    const std::string blob = repair.edits.empty() ? "" : dt::carry_out(tree, repair, overlay);
    if (write) {
        if (same_file(tree.name(), output)) {
            throw UsageError(
                quote(output) + " is the tree that is being read",
                "write to a new file, and keep the original until the board has booted");
        }
        replace_file(output, blob);
    }
    if (write && !overlay && arguments.operands().empty()) {
        warn("the live tree holds this boot's memory size and command line; for a file to "
             "install, repair the one in /boot");
    }
    print(
        render(repair, overlay, write ? std::optional(output) : std::nullopt, form_of(arguments)));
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
