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

class Planner {
public:
    explicit Planner(const Tree& tree) : tree_(tree), coverage_(check(tree)) {}

    Repair plan(const Knowledge& knowledge)
    {
        const Finding worst = coverage_.worst();
        const Chip* chip = chip_of(tree_);
        const bool too_few = chip != nullptr && chip->wiring == Wiring::too_few;
        if (!knowledge.spis.empty()) {
            check_spis(knowledge.spis);
            wire(Wiring::gic, knowledge.spis);
        } else if (knowledge.polling || (too_few && !has_interrupt(worst))) {
            poll();
        } else if (worst == Finding::described) {
            add_armv7_fallback();
        } else if (worst == Finding::guessed) {
            add_affinity();
        } else if (chip != nullptr && chip->numbers.size() == coverage_.cores.size()) {
            wire(chip->wiring, chip->numbers);
        } else {
            give_up();
        }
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
                    "N,N,...'; 'memweirctl dt fix --polling' needs no numbers");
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
        constexpr std::string_view armv7[] = {"arm,cortex-a5",  "arm,cortex-a7",  "arm,cortex-a8",
                                              "arm,cortex-a9",  "arm,cortex-a12", "arm,cortex-a15",
                                              "arm,cortex-a17", "qcom,krait",     "qcom,scorpion"};
        if (std::ranges::count(armv7, cpu) != 0) {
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

    std::string add_node(const Strings& compatible)
    {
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
        const Strings compatible = compatible_for(coverage_.cores[0]);
        disable_old_nodes();
        add_node(mixed() ? Strings{compatible.back()} : compatible);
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

    void add_affinity()
    {
        const auto guessed =
            std::ranges::find(coverage_.cores, Finding::guessed, &CoreCoverage::finding);
        const Node pmu = *guessed->pmu;
        const auto interrupts = interrupts_of(tree_, pmu);
        std::vector<Node> cores;
        for (std::size_t i = 0; i < std::min(interrupts.size(), coverage_.cores.size()); i++) {
            cores.push_back(coverage_.cores[i].node);
        }
        // Linux rejects a node with more interrupts than affinities.
        if (interrupts.size() > cores.size()) {
            const bool is_extended = tree_.property(pmu, "interrupts-extended").has_value();
            const char* property = is_extended ? "interrupts-extended" : "interrupts";
            std::size_t kept = 0;
            for (std::size_t i = 0; i < cores.size(); i++) {
                kept += interrupts[i].cells.size() + (is_extended ? 1 : 0);
            }
            Cells cells = tree_.cells(pmu, property);
            cells.resize(kept);
            repair_.edits.push_back({tree_.path(pmu), property, encode(cells)});
        }
        repair_.edits.push_back({tree_.path(pmu), "interrupt-affinity", "", cores});
        repair_.summary = "add interrupt-affinity, in the order that Linux has guessed so far";
    }

    void add_armv7_fallback()
    {
        const Node pmu = *coverage_.cores[0].pmu;
        if (!tree_.compatible(Tree::root, "brcm,bcm2711") ||
            tree_.compatible(pmu, armv7_fallback)) {
            return;
        }
        Strings compatible = tree_.strings(pmu, "compatible");
        compatible.emplace_back(armv7_fallback);
        repair_.edits.push_back({tree_.path(pmu), "compatible", encode(compatible)});
        repair_.summary = fmt::format(
            "add {}, which a 32-bit kernel without CONFIG_ARM_PMUV3 needs", armv7_fallback);
    }

    const Tree& tree_;
    Coverage coverage_;
    Repair repair_;
    unsigned nodes_ = 0;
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
    if (check(result).worst() != (repair.polling ? Finding::no_interrupt : Finding::described)) {
        throw Error(fmt::format("{} is too unusual to be repaired", quote(tree.name())),
                    "describe the PMU by hand, after the overlays in dts/");
    }
    return blob;
}

std::string advice_for(const Tree& tree)
{
    try {
        const Repair repair = plan_repair(tree);
        if (!repair.edits.empty()) {
            return "run 'memweirctl dt fix' to " + repair.summary;
        }
        return repair.polling ? "this chip has too few interrupts, so the module will poll" : "";
    } catch (const Error& error) {
        return fmt::format("{}: {}", error.what(), error.cure());
    }
}

} // namespace memweir::dt
