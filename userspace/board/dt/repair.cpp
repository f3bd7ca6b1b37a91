// SPDX-License-Identifier: GPL-2.0-only
#include "board/dt/repair.h"

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "board/dt/coverage.h"
#include "board/dt/interrupts.h"

#include <algorithm>
#include <set>

namespace memweir::dt {
namespace {

using Strings = std::vector<std::string>;

constexpr std::uint32_t gic_spi = 0;
constexpr std::uint32_t gic_ppi = 1;
constexpr std::uint32_t last_ppi = 15;
constexpr std::uint32_t level_high = 4;
constexpr std::uint32_t last_spi = 987;
constexpr std::uint32_t combiner_pmu_bit = 2;
constexpr const char* generic_pmu = "arm,armv8-pmuv3";
constexpr const char* armv7_fallback = "arm,cortex-a15-pmu";

enum class Wiring { gic, combiner, too_few };

struct Chip {
    std::string_view compatible;
    Wiring wiring;
    Cells numbers; // an SPI or a combiner group for each core
};

// dts/ has the same facts as overlays.
const Chip chips[] = {
    {"brcm,bcm2712", Wiring::gic, {16, 17, 18, 19}},
    {"brcm,bcm2711", Wiring::gic, {16, 17, 18, 19}},
    {"xlnx,zynq-7000", Wiring::gic, {5, 6}},
    {"allwinner,sun7i-a20", Wiring::gic, {120, 121}},
    {"samsung,exynos4412", Wiring::combiner, {2, 3, 18, 19}},
    {"samsung,exynos4212", Wiring::combiner, {2, 3}},
    {"samsung,exynos4210", Wiring::combiner, {2, 3}},
    {"amlogic,g12b", Wiring::too_few, {}},
    {"amlogic,sm1", Wiring::too_few, {}},
    {"fsl,imx6q", Wiring::too_few, {}},
    {"fsl,imx6qp", Wiring::too_few, {}},
    {"fsl,imx6dl", Wiring::too_few, {}},
    {"fsl,imx7d", Wiring::too_few, {}},
};

// Board-level names come first in a tree, and one chip's name may follow another's.
const Chip* chip_of(const Tree& tree)
{
    for (const std::string& name : tree.strings(Tree::root, "compatible")) {
        const Chip* chip = std::ranges::find(chips, name, &Chip::compatible);
        if (chip != std::end(chips)) {
            return chip;
        }
    }
    return nullptr;
}

// Their usual system has a 32-bit kernel too.
bool is_raspberry_pi(const Tree& tree)
{
    return tree.compatible(Tree::root, "brcm,bcm2710") ||
           tree.compatible(Tree::root, "brcm,bcm2837") ||
           tree.compatible(Tree::root, "brcm,bcm2711");
}

class Planner {
public:
    explicit Planner(const Tree& tree) : tree_(tree), coverage_(check(tree)) {}

    Repair plan(const Knowledge& knowledge)
    {
        const Finding worst = coverage_.worst();
        const Chip* chip = chip_of(tree_);
        const bool too_few = chip != nullptr && chip->wiring == Wiring::too_few;
        repair_.armv7_only = knowledge.armv7_only || is_raspberry_pi(tree_);
        if (!knowledge.spis.empty()) {
            check_spis(knowledge.spis);
            wire(Wiring::gic, knowledge.spis);
        } else if (knowledge.ppi) {
            wire_ppi(*knowledge.ppi);
        } else if (knowledge.polling || (too_few && !has_interrupt(worst))) {
            poll();
        } else if (worst == Finding::described || mend_affinity() || merge_nodes()) {
            // The tree has the numbers.
        } else if (chip != nullptr && chip->numbers.size() == coverage_.cores.size()) {
            wire(chip->wiring, chip->numbers);
        } else {
            give_up();
        }
        add_armv7_fallback();
        return repair_;
    }

private:
    [[noreturn]] void give_up() const
    {
        const Strings names = tree_.strings(Tree::root, "compatible");
        const std::string chip = names.empty() ? "this chip" : quote(names.back());
        if (coverage_.worst() == Finding::shared) {
            throw Error("the cores of " + chip + " share a PMU interrupt, so polling is the way",
                        "'memweirctl dt fix --polling' lets every core count; if the manual does "
                        "give each core an interrupt, pass those with --spi");
        }
        throw Error("the PMU interrupts of " + chip + " are not known",
                    "look up PMUIRQ (or nPMUIRQ) of each core in the chip manual's interrupt "
                    "table, take 32 off a GIC interrupt ID, and run 'memweirctl dt fix --spi "
                    "N,N,...'; in a virtual machine, and on most chips with a GICv3, it is a PPI: "
                    "take 16 off, as in '--ppi 7'; 'memweirctl dt fix --polling' needs no numbers");
    }

    void check_spis(const Cells& spis) const
    {
        if (spis.size() != coverage_.cores.size() ||
            std::set(spis.begin(), spis.end()).size() != spis.size() ||
            std::ranges::max(spis) > last_spi) {
            throw UsageError(fmt::format("the tree's {} cores need a different SPI each, 0 to {}",
                                         coverage_.cores.size(), last_spi),
                             "list them in the order of 'memweirctl dt check'");
        }
    }

    // Linux has a PMU name for most cores; every 64-bit core also takes the generic one.
    [[nodiscard]] Strings compatible_for(const CoreCoverage& core) const
    {
        if (core.pmu && coverage_.pmus.size() == 1 && !mixed()) {
            return tree_.strings(*core.pmu, "compatible");
        }
        const std::string cpu = tree_.text(core.node, "compatible");
        if (is_armv7_pmu(cpu + "-pmu")) {
            return {cpu + "-pmu"};
        }
        if (cpu.starts_with("arm,cortex-") || cpu.starts_with("arm,neoverse-")) {
            return {cpu + "-pmu", generic_pmu};
        }
        if (cpu == "arm,armv8" || cpu.starts_with("qcom,kryo") || cpu == "qcom,oryon" ||
            cpu == "brcm,brahma-b53") {
            return {generic_pmu};
        }
        throw Error(fmt::format("no PMU driver is known for the core {}", quote(cpu)),
                    "describe the PMU by hand, after the overlays in dts/");
    }

    [[nodiscard]] bool mixed() const
    {
        return std::ranges::any_of(coverage_.cores, [&](const CoreCoverage& core) {
            return tree_.text(core.node, "compatible") !=
                   tree_.text(coverage_.cores[0].node, "compatible");
        });
    }

    // An overlay cannot delete a property, so an old node is disabled instead of changed.
    void disable_old_nodes()
    {
        for (const Node pmu : coverage_.pmus) {
            repair_.edits.push_back({tree_.path(pmu), "status", encode(Strings{"disabled"})});
        }
    }

    // One node for all cores, in place of the old ones.
    std::string replace_nodes()
    {
        const Strings compatible = compatible_for(coverage_.cores[0]);
        disable_old_nodes();
        return add_node(mixed() ? Strings{compatible.back()} : compatible);
    }

    std::string add_node(Strings compatible)
    {
        with_armv7_fallback(compatible);
        std::string path;
        do {
            path = nodes_ == 0 ? "/cpu-pmu" : fmt::format("/cpu-pmu-{}", nodes_);
            nodes_++;
        } while (tree_.at_path(path));
        repair_.edits.push_back({path, "compatible", encode(compatible)});
        return path;
    }

    // With an interrupt in the node, Linux gives a PMU only to the core that has it.
    void poll()
    {
        repair_.polling = true;
        if (coverage_.pmus.size() == 1 && interrupts_of(tree_, coverage_.pmus[0]).empty()) {
            return;
        }
        replace_nodes();
        repair_.summary = "describe the PMU with no interrupt, so that every core can be polled";
    }

    [[nodiscard]] Node controller_for(Wiring wiring) const
    {
        const auto found = std::ranges::find_if(tree_.nodes(), [&](Node node) {
            return tree_.enabled(node) &&
                   (wiring == Wiring::gic ? is_gic(tree_, node)
                                          : tree_.compatible(node, "samsung,exynos4210-combiner"));
        });
        if (found == tree_.nodes().end()) {
            throw Error(fmt::format("{} describes no {}", quote(tree_.name()),
                                    wiring == Wiring::gic ? "GIC" : "interrupt combiner"),
                        "'memweirctl dt fix --polling' needs no interrupt");
        }
        return *found;
    }

    void wire(Wiring wiring, const Cells& numbers)
    {
        const Node controller = controller_for(wiring);
        std::map<Strings, std::pair<Cells, std::vector<Node>>> kinds;
        Strings names;
        for (std::size_t i = 0; i < numbers.size(); i++) {
            Cells cells{numbers[i], combiner_pmu_bit};
            if (wiring == Wiring::gic) {
                cells = {gic_spi, numbers[i], level_high};
                cells.resize(tree_.cells(controller, "#interrupt-cells")[0]);
            }
            auto& [interrupts, cores] = kinds[compatible_for(coverage_.cores[i])];
            interrupts.insert(interrupts.end(), cells.begin(), cells.end());
            cores.push_back(coverage_.cores[i].node);
            names.push_back(describe(tree_, {controller, cells}));
        }
        disable_old_nodes();
        for (const auto& [compatible, kind] : kinds) {
            const std::string path = add_node(compatible);
            repair_.edits.push_back({path, "interrupt-parent", "", {controller}});
            repair_.edits.push_back({path, "interrupts", encode(kind.first)});
            repair_.edits.push_back({path, "interrupt-affinity", "", kind.second});
        }
        repair_.summary = "describe the PMU with " + join(names, ", ");
    }

    void wire_per_cpu(const Interrupt& interrupt)
    {
        const std::string path = replace_nodes();
        repair_.edits.push_back({path, "interrupt-parent", "", {interrupt.controller}});
        repair_.edits.push_back({path, "interrupts", encode(interrupt.cells)});
        repair_.summary = "describe the PMU in one node, with " + describe(tree_, interrupt);
    }

    void wire_ppi(std::uint32_t ppi)
    {
        if (ppi > last_ppi) {
            throw UsageError(fmt::format("a PPI is 0 to {}, not {}", last_ppi, ppi),
                             "take 16 off a GIC interrupt ID: 23 is PPI 7");
        }
        const Node gic = controller_for(Wiring::gic);
        // Before version 3, the flags also hold a mask of up to eight cores.
        const std::uint32_t mask =
            tree_.compatible(gic, "arm,gic-v3")
                ? 0
                : (1U << std::min<std::size_t>(coverage_.cores.size(), 8)) - 1;
        Cells cells{gic_ppi, ppi, mask << 8 | level_high};
        cells.resize(tree_.cells(gic, "#interrupt-cells")[0]);
        wire_per_cpu({gic, cells});
    }

    // For nodes that all have one per-CPU interrupt, with nothing to tell their cores apart.
    bool merge_nodes()
    {
        const CoreCoverage& first = coverage_.cores[0];
        const auto interrupts =
            first.pmu ? interrupts_of(tree_, *first.pmu) : std::vector<Interrupt>();
        if (first.finding != Finding::shared || !is_per_cpu(tree_, interrupts[0]) ||
            partition_of(tree_, interrupts[0])) {
            return false;
        }
        wire_per_cpu(interrupts[0]);
        return true;
    }

    // Keeps the interrupts that have a core, and names it.  False unless that serves every core.
    bool mend_affinity()
    {
        std::vector<Edit> edits;
        std::set<std::size_t> served;
        std::set<std::pair<Node, std::string>> used;
        bool dropped = false;
        for (const Node pmu : coverage_.pmus) {
            const bool extended = tree_.property(pmu, "interrupts-extended").has_value();
            const auto interrupts = interrupts_of(tree_, pmu);
            const auto owners = owners_of(tree_, pmu, coverage_.cores);
            Cells cells;
            std::vector<Node> cores;
            for (std::size_t i = 0; i < std::min(interrupts.size(), owners.size()); i++) {
                const Interrupt& irq = interrupts[i];
                const std::size_t core = owners[i].value_or(coverage_.cores.size());
                if (core < coverage_.cores.size() && !is_per_cpu(tree_, irq) &&
                    used.emplace(irq.controller, describe(tree_, irq)).second &&
                    served.insert(core).second) {
                    cells.insert(cells.end(), extended ? 1 : 0, tree_.phandle(irq.controller));
                    cells.insert(cells.end(), irq.cells.begin(), irq.cells.end());
                    cores.push_back(coverage_.cores[core].node);
                }
            }
            if (cores.empty()) {
                continue; // it serves no core, so it does no harm
            }
            if (cores.size() < interrupts.size()) {
                dropped = true;
                edits.push_back({tree_.path(pmu), extended ? "interrupts-extended" : "interrupts",
                                 encode(cells)});
            }
            edits.push_back({tree_.path(pmu), "interrupt-affinity", "", cores});
        }
        if (served.size() < coverage_.cores.size()) {
            return false;
        }
        repair_.edits = edits;
        repair_.summary = coverage_.worst() == Finding::guessed
                              ? "add interrupt-affinity, in the order that Linux has guessed so far"
                              : "mend interrupt-affinity";
        repair_.summary += dropped ? ", and drop the interrupts that have no core" : "";
        return true;
    }

    bool with_armv7_fallback(Strings& compatible)
    {
        if (!repair_.armv7_only || std::ranges::any_of(compatible, is_armv7_pmu)) {
            return false;
        }
        compatible.emplace_back(armv7_fallback);
        fell_back_ = true;
        return true;
    }

    void add_armv7_fallback()
    {
        for (const Node pmu : nodes_ == 0 ? coverage_.pmus : std::vector<Node>()) {
            if (Strings names = tree_.strings(pmu, "compatible"); with_armv7_fallback(names)) {
                repair_.edits.push_back({tree_.path(pmu), "compatible", encode(names)});
            }
        }
        if (fell_back_) {
            repair_.summary +=
                fmt::format("{}add {}, which a 32-bit kernel without CONFIG_ARM_PMUV3 needs",
                            repair_.summary.empty() ? "" : ", and ", armv7_fallback);
        }
    }

    const Tree& tree_;
    Coverage coverage_;
    Repair repair_;
    unsigned nodes_ = 0;
    bool fell_back_ = false;
};

} // namespace

Repair plan_repair(const Tree& tree, const Knowledge& knowledge)
{
    return Planner(tree).plan(knowledge);
}

std::string carry_out(const Tree& tree, const Repair& repair, bool as_overlay)
{
    std::string blob = (as_overlay ? overlay_for : edited_tree)(tree, repair.edits);
    const Tree result(as_overlay ? apply_overlay(tree, blob) : blob, "the repaired tree");
    if (check(result, repair.armv7_only).worst() !=
        (repair.polling ? Finding::no_interrupt : Finding::described)) {
        throw Error(fmt::format("{} is too unusual to be repaired", quote(tree.name())),
                    "describe the PMU by hand, after the overlays in dts/");
    }
    return blob;
}

std::string advice_for(const Tree& tree, bool armv7_only)
{
    try {
        const Repair repair = plan_repair(tree, {.spis = {}, .armv7_only = armv7_only});
        if (!repair.edits.empty()) {
            return fmt::format("run 'memweirctl dt fix{}' to {}", armv7_only ? " --32-bit" : "",
                               repair.summary);
        }
        return repair.polling ? "this chip has too few interrupts, so the module will poll" : "";
    } catch (const Error& error) {
        return fmt::format("{}: {}", error.what(), error.cure());
    }
}

} // namespace memweir::dt
