// SPDX-License-Identifier: GPL-2.0-only
#include "board/dt/coverage.h"

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "board/dt/interrupts.h"

#include <algorithm>

namespace memweir::dt {
namespace {

constexpr std::size_t max_cores = 1024;
constexpr std::size_t max_pmus = 32;

constexpr std::pair<std::string_view, std::string_view> findings[] = {
    {"no-node", "no PMU node"},
    {"no-interrupt", "no interrupt"},
    {"shared", "one interrupt for several cores"},
    {"guessed", "described, but with no interrupt-affinity"},
    {"described", "described"},
};

[[noreturn]] void refuse_coreless(const Tree& tree)
{
    const std::string name = quote(tree.name());
    if (std::ranges::any_of(tree.nodes(),
                            [&](Node node) { return tree.name_of(node) == "__overlay__"; })) {
        throw Error(name + " is an overlay, not a whole tree",
                    "apply it first: fdtoverlay -i board.dtb -o both.dtb overlay.dtbo");
    }
    if (tree.at_path("/images")) {
        throw Error(name + " is a FIT image", "take the device tree out with dumpimage");
    }
    throw Error(name + " describes no CPU", "'memweirctl doctor' checks the running board");
}

std::vector<CoreCoverage> find_cores(const Tree& tree)
{
    std::vector<CoreCoverage> cores;
    const auto cpus = tree.at_path("/cpus");
    for (const Node node : cpus ? tree.children(*cpus) : std::vector<Node>()) {
        const std::string_view name = tree.name_of(node);
        const bool is_core =
            name == "cpu" || name.starts_with("cpu@") || tree.text(node, "device_type") == "cpu";
        // A core that is only "disabled" can still be started.
        if (!is_core || tree.text(node, "status").starts_with("fail")) {
            continue;
        }
        if (tree.compatible(node, "riscv") || name.starts_with("PowerPC")) {
            throw Error(quote(tree.name()) + " is not the tree of an Arm board",
                        "'memweirctl doctor' checks any running machine");
        }
        cores.push_back({node});
    }
    if (cores.empty()) {
        refuse_coreless(tree);
    }
    return cores;
}

// Two nodes may claim one core; the better claim stands.
void offer(CoreCoverage& core, Finding finding, Node pmu, const std::string& interrupt = {})
{
    if (finding > core.finding) {
        core = {core.node, finding, pmu, interrupt};
    }
}

void cover_per_cpu(const Tree& tree, Node pmu, const Interrupt& interrupt, Coverage& coverage)
{
    const auto partition = partition_of(tree, interrupt);
    const std::string text = describe(tree, interrupt);
    for (CoreCoverage& core : coverage.cores) {
        if (!partition || std::ranges::count(*partition, tree.phandle(core.node)) != 0) {
            offer(core, Finding::described, pmu, text);
        }
    }
}

// The index of each interrupt's core; nothing if Linux would reject the node.
std::optional<std::vector<std::size_t>> owners_of(const Tree& tree, Node pmu,
                                                  const std::vector<Interrupt>& interrupts,
                                                  const std::vector<CoreCoverage>& cores)
{
    const bool listed = tree.property(pmu, "interrupt-affinity").has_value();
    const Cells affinity = tree.cells(pmu, "interrupt-affinity");
    std::vector<std::size_t> owners;
    for (std::size_t i = 0; i < interrupts.size(); i++) {
        std::size_t owner = i;
        if (listed) {
            const auto node = i < affinity.size() ? tree.with_phandle(affinity[i]) : std::nullopt;
            if (!node) {
                return std::nullopt;
            }
            owner = std::ranges::find(cores, *node, &CoreCoverage::node) - cores.begin();
        }
        if (is_per_cpu(tree, interrupts[i]) ||
            (owner < cores.size() && std::ranges::count(owners, owner) != 0)) {
            return std::nullopt;
        }
        owners.push_back(owner);
    }
    return owners;
}

void cover(const Tree& tree, Node pmu, Coverage& coverage)
{
    auto& cores = coverage.cores;
    const auto interrupts = interrupts_of(tree, pmu);
    if (interrupts.size() == 1 && is_per_cpu(tree, interrupts[0])) {
        cover_per_cpu(tree, pmu, interrupts[0], coverage);
        return;
    }

    const auto owners = owners_of(tree, pmu, interrupts, cores);
    const bool lone = interrupts.size() == 1 && cores.size() > 1 && coverage.pmus.size() == 1;
    for (CoreCoverage& core : cores) {
        if (lone && owners) {
            offer(core, Finding::shared, pmu, describe(tree, interrupts[0]));
        } else if (coverage.pmus.size() == 1 || interrupts.empty() || !owners) {
            offer(core, Finding::no_interrupt, pmu);
        }
    }
    if (lone || !owners) {
        return;
    }

    const bool sure = tree.property(pmu, "interrupt-affinity") || cores.size() == 1;
    for (std::size_t i = 0; i < interrupts.size(); i++) {
        const auto same = [&](const Interrupt& other) {
            return other.controller == interrupts[i].controller &&
                   other.cells == interrupts[i].cells;
        };
        const Finding own = sure ? Finding::described : Finding::guessed;
        if ((*owners)[i] < cores.size()) {
            offer(cores[(*owners)[i]],
                  std::ranges::count_if(interrupts, same) > 1 ? Finding::shared : own, pmu,
                  describe(tree, interrupts[i]));
        }
    }
}

} // namespace

std::string_view name_of(Finding finding)
{
    return findings[static_cast<std::size_t>(finding)].first;
}

std::string_view explain(Finding finding)
{
    return findings[static_cast<std::size_t>(finding)].second;
}

bool has_interrupt(Finding finding)
{
    return finding >= Finding::guessed;
}

Finding Coverage::worst() const
{
    return std::ranges::min(cores, {}, &CoreCoverage::finding).finding;
}

bool is_core_pmu(std::string_view compatible)
{
    constexpr std::string_view families[] = {
        "arm,cortex-",   "arm,neoverse-", "arm,arm11",       "arm,c1-",    "apple,",
        "apm,potenza",   "brcm,vulcan",   "cavium,thunder",  "qcom,krait", "qcom,scorpion",
        "nvidia,carmel", "nvidia,denver", "samsung,mongoose"};
    return compatible == "arm,armv8-pmuv3" ||
           (compatible.ends_with("-pmu") && std::ranges::any_of(families, [&](auto family) {
                return compatible.starts_with(family);
            }));
}

Coverage check(const Tree& tree)
{
    Coverage coverage{find_cores(tree), {}};
    for (const Node node : tree.nodes()) {
        if (tree.enabled(node) &&
            std::ranges::any_of(tree.strings(node, "compatible"), is_core_pmu)) {
            coverage.pmus.push_back(node);
        }
    }
    if (coverage.cores.size() > max_cores || coverage.pmus.size() > max_pmus) {
        throw Error(fmt::format("{} has more than {} cores or {} PMU nodes", quote(tree.name()),
                                max_cores, max_pmus));
    }
    for (const Node pmu : coverage.pmus) {
        cover(tree, pmu, coverage);
    }
    return coverage;
}

} // namespace memweir::dt
