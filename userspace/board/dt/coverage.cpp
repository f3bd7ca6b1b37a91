// SPDX-License-Identifier: GPL-2.0-only
#include "board/dt/coverage.h"

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "board/dt/interrupts.h"
#include "perf/pmu.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <sys/utsname.h>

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

// What each node does for the cores, by the rules of pmu_parse_irqs().
class Survey {
public:
    Survey(const Tree& tree, Coverage& coverage) : tree_(tree), cores_(coverage.cores) {}

    void add(Node pmu, bool alone)
    {
        const auto interrupts = interrupts_of(tree_, pmu);
        if (interrupts.size() == 1 && is_per_cpu(tree_, interrupts[0])) {
            const auto partition = partition_of(tree_, interrupts[0]);
            for (std::size_t i = 0; i < cores_.size(); i++) {
                if (!partition || std::ranges::count(*partition, tree_.phandle(cores_[i].node))) {
                    claims_.push_back({i, pmu, interrupts[0], Finding::described});
                }
            }
            return;
        }
        const std::vector<Owner> owners = owners_of(tree_, pmu, cores_);
        const std::string fault = rejection(interrupts, owners);
        for (CoreCoverage& core : cores_) {
            if (alone || interrupts.empty() || !fault.empty()) {
                offer(core, {core.node, Finding::no_interrupt, pmu, "", fault});
            }
        }
        if (!fault.empty()) {
            return;
        }
        const bool listed = tree_.property(pmu, "interrupt-affinity").has_value();
        const Finding own = listed || cores_.size() == 1 ? Finding::described : Finding::guessed;
        // A lone interrupt is meant for all cores of its node, but only the first gets it.
        const bool lone = interrupts.size() == 1;
        for (std::size_t i = 0; i < (lone && alone ? cores_.size() : owners.size()); i++) {
            const std::size_t core = lone && alone ? i : owners[i].value_or(cores_.size());
            if (core < cores_.size() && (lone || i < interrupts.size())) {
                claims_.push_back({core, pmu, interrupts[lone ? 0 : i], own});
            }
        }
    }

    void finish()
    {
        // A per-CPU interrupt is another one on each core.
        const auto key = [&](const Claim& claim) {
            const Interrupt& irq = claim.interrupt;
            return std::tuple(irq.controller, describe(tree_, irq),
                              is_per_cpu(tree_, irq) ? claim.core : cores_.size());
        };
        std::map<std::tuple<Node, std::string, std::size_t>, unsigned> users;
        for (const Claim& claim : claims_) {
            users[key(claim)]++;
        }
        for (const Claim& claim : claims_) {
            const bool shared = users[key(claim)] > 1;
            offer(cores_[claim.core],
                  {cores_[claim.core].node, shared ? Finding::shared : claim.finding, claim.pmu,
                   describe(tree_, claim.interrupt),
                   shared && is_per_cpu(tree_, claim.interrupt)
                       ? "several PMU nodes have this interrupt, and only one gets it"
                       : ""});
        }
    }

private:
    struct Claim {
        std::size_t core;
        Node pmu;
        Interrupt interrupt;
        Finding finding;
    };

    // Two nodes may claim one core; the better claim stands.
    static void offer(CoreCoverage& core, const CoreCoverage& offered)
    {
        if (offered.finding > core.finding) {
            core = offered;
        }
    }

    // Why Linux would drop the node, so that its cores could not even be polled.
    [[nodiscard]] std::string rejection(const std::vector<Interrupt>& interrupts,
                                        const std::vector<Owner>& owners) const
    {
        std::set<std::size_t> served;
        for (std::size_t i = 0; i < interrupts.size(); i++) {
            const Owner owner = i < owners.size() ? owners[i] : std::nullopt;
            if (is_per_cpu(tree_, interrupts[i])) {
                return "Linux drops the PMU: a per-CPU interrupt must be its only one";
            }
            if (!owner) {
                return fmt::format("Linux drops the PMU: interrupt-affinity[{}] names no CPU", i);
            }
            if (*owner < cores_.size() && !served.insert(*owner).second) {
                return fmt::format("Linux drops the PMU: CPU {} has two interrupts", *owner);
            }
        }
        return "";
    }

    const Tree& tree_;
    std::vector<CoreCoverage>& cores_;
    std::vector<Claim> claims_;
};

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

bool is_armv7_pmu(std::string_view compatible)
{
    constexpr std::string_view names[] = {
        "arm,cortex-a5-pmu",  "arm,cortex-a7-pmu",   "arm,cortex-a8-pmu",  "arm,cortex-a9-pmu",
        "arm,cortex-a12-pmu", "arm,cortex-a15-pmu",  "arm,cortex-a17-pmu", "qcom,krait-pmu",
        "qcom,scorpion-pmu",  "qcom,scorpion-mp-pmu"};
    return std::ranges::count(names, compatible) != 0 || compatible.starts_with("arm,arm11");
}

bool needs_armv7_pmu()
{
    // A 64-bit kernel says aarch64, or to a 32-bit personality armv8l.
    utsname system{};
    uname(&system);
    return std::string_view(system.machine).starts_with("armv7") && !Pmu::of(0);
}

std::vector<Owner> owners_of(const Tree& tree, Node pmu, const std::vector<CoreCoverage>& cores)
{
    std::vector<Owner> owners;
    if (!tree.property(pmu, "interrupt-affinity")) {
        owners.resize(std::max(cores.size(), interrupts_of(tree, pmu).size()));
        std::iota(owners.begin(), owners.end(), std::size_t{0});
    }
    for (const std::uint32_t phandle : tree.cells(pmu, "interrupt-affinity")) {
        Owner& owner = owners.emplace_back();
        if (const auto node = tree.with_phandle(phandle)) {
            owner = std::ranges::find(cores, *node, &CoreCoverage::node) - cores.begin();
        }
    }
    return owners;
}

Coverage check(const Tree& tree, bool armv7_only)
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
    Survey survey(tree, coverage);
    for (const Node pmu : coverage.pmus) {
        survey.add(pmu, coverage.pmus.size() == 1);
    }
    survey.finish();
    for (CoreCoverage& core : coverage.cores) {
        if (armv7_only && core.pmu &&
            std::ranges::none_of(tree.strings(*core.pmu, "compatible"), is_armv7_pmu)) {
            core.finding = Finding::no_node;
            core.reason = "a 32-bit kernel without CONFIG_ARM_PMUV3 has no driver for this node";
        }
    }
    return coverage;
}

} // namespace memweir::dt
