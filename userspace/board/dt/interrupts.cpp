// SPDX-License-Identifier: GPL-2.0-only
#include "board/dt/interrupts.h"
#include "base/format.h"

#include <algorithm>

namespace memweir::dt {
namespace {

constexpr std::size_t max_interrupts = 1024;
constexpr std::size_t max_cells = 8;
constexpr int max_hops = 64;

constexpr std::uint32_t gic_ppi = 1;
constexpr std::uint32_t gic_extended_ppi = 3;
constexpr std::uint32_t apple_fiq = 1;
constexpr std::uint32_t last_marvell_per_cpu = 28;

std::size_t cell_count(const Tree& tree, std::optional<Node> controller)
{
    const Cells count = controller ? tree.cells(*controller, "#interrupt-cells") : Cells();
    return count.size() == 1 && count[0] <= max_cells ? count[0] : 0;
}

std::optional<Node> interrupt_parent(const Tree& tree, Node node)
{
    std::optional<Node> next = node;
    for (int hop = 0; next && hop < max_hops; hop++) {
        const Cells named = tree.cells(*next, "interrupt-parent");
        next = named.empty() ? tree.parent(*next) : tree.with_phandle(named[0]);
        if (cell_count(tree, next) != 0) {
            return next;
        }
    }
    return std::nullopt;
}

bool is_apple(const Tree& tree, Node controller)
{
    return tree.compatible(controller, "apple,aic") || tree.compatible(controller, "apple,aic2");
}

std::optional<Cells> apple_partition(const Tree& tree, const Interrupt& interrupt)
{
    // The cells are a type, on some chips a die, a number and flags.
    const Cells fiq{interrupt.cells[interrupt.cells.size() - 2]};
    for (const Node child : tree.children(interrupt.controller)) {
        for (const Node affinity : tree.children(child)) {
            if (tree.cells(affinity, "apple,fiq-index") == fiq) {
                return tree.cells(affinity, "cpus");
            }
        }
    }
    return std::nullopt;
}

} // namespace

std::vector<Interrupt> interrupts_of(const Tree& tree, Node node)
{
    const bool extended = tree.property(node, "interrupts-extended").has_value();
    const Cells cells = tree.cells(node, extended ? "interrupts-extended" : "interrupts");
    std::optional<Node> controller = interrupt_parent(tree, node);
    std::vector<Interrupt> found;
    for (auto next = cells.begin(); next != cells.end() && found.size() < max_interrupts;) {
        if (extended) {
            controller = tree.with_phandle(*next++);
        }
        const auto count = static_cast<std::ptrdiff_t>(cell_count(tree, controller));
        if (count == 0 || count > cells.end() - next) {
            break;
        }
        found.push_back({*controller, Cells(next, next + count)});
        next += count;
    }
    return found;
}

bool is_gic(const Tree& tree, Node controller)
{
    return cell_count(tree, controller) >= 3 &&
           std::ranges::any_of(tree.strings(controller, "compatible"), [](const auto& name) {
               return name.find("gic") != std::string::npos || name == "arm,pl390" ||
                      name == "hisilicon,hip04-intc";
           });
}

bool is_per_cpu(const Tree& tree, const Interrupt& interrupt)
{
    const std::uint32_t first = interrupt.cells[0];
    if (is_gic(tree, interrupt.controller)) {
        return first == gic_ppi || first == gic_extended_ppi;
    }
    if (is_apple(tree, interrupt.controller)) {
        return interrupt.cells.size() >= 3 && first == apple_fiq;
    }
    if (tree.compatible(interrupt.controller, "marvell,mpic")) {
        return first <= last_marvell_per_cpu;
    }
    return tree.compatible(interrupt.controller, "brcm,bcm2836-l1-intc") ||
           tree.compatible(interrupt.controller, "marvell,armada-8k-pic");
}

std::optional<Cells> partition_of(const Tree& tree, const Interrupt& interrupt)
{
    if (interrupt.cells.size() >= 3 && is_apple(tree, interrupt.controller)) {
        return apple_partition(tree, interrupt);
    }
    if (interrupt.cells.size() < 4 || interrupt.cells[3] == 0) {
        return std::nullopt;
    }
    const auto partition = tree.with_phandle(interrupt.cells[3]);
    return partition ? tree.cells(*partition, "affinity") : Cells();
}

std::string describe(const Tree& tree, const Interrupt& interrupt)
{
    const Cells& cells = interrupt.cells;
    if (is_gic(tree, interrupt.controller) && cells[0] <= gic_ppi) {
        return fmt::format("{} {}", cells[0] == gic_ppi ? "PPI" : "SPI", cells[1]);
    }
    if (cells.size() == 2 && tree.compatible(interrupt.controller, "samsung,exynos4210-combiner")) {
        return fmt::format("combiner {}.{}", cells[0], cells[1]);
    }
    std::string text(tree.name_of(interrupt.controller));
    for (const std::uint32_t cell : cells) {
        text += fmt::format(" {}", cell);
    }
    return text;
}

} // namespace memweir::dt
