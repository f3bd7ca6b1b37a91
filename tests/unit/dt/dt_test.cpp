// SPDX-License-Identifier: GPL-2.0-only
// The corners that no real board of tests/host/board/overlays.sh has.
#include "base/file.h"
#include "board/dt/coverage.h"
#include "board/dt/repair.h"
#include "refusal.h"

#include <cstdio>
#include <memory>

namespace memweir::dt {
namespace {

// Two cores, a GIC with a partition for the second, and `more`.
Tree board(const std::string& more)
{
    const std::string source = R"(/dts-v1/; / { compatible = "maker,board", "maker,chip";
        interrupt-parent = <&gic>;
        cpus { c0: cpu@0 { compatible = "arm,cortex-a53"; };
               c1: cpu@1 { compatible = "arm,cortex-a53"; }; };
        gic: gic { compatible = "arm,gic-v3"; #interrupt-cells = <4>;
                   second: partition { affinity = <&c1>; }; }; };)" +
                               more;
    const std::string command = "dtc -q -O dtb - <<'END'\n" + source + "\nEND";
    // NOLINTNEXTLINE(cert-env33-c): the text is this file's own
    const std::unique_ptr<FILE, int (*)(FILE*)> dtc(popen(command.c_str(), "r"), pclose);
    return {read_file("/proc/self/fd/" + std::to_string(fileno(dtc.get()))), "board"};
}

Tree with_pmu(const std::string& properties)
{
    return board(R"(/ { pmu { compatible = "arm,armv8-pmuv3"; )" + properties + " }; };");
}

std::string findings(const Tree& tree)
{
    std::string text;
    for (const CoreCoverage& core : check(tree).cores) {
        text += std::string(name_of(core.finding)) + "(" + core.interrupt + ") ";
    }
    return text;
}

TEST(DtCheck, FollowsTheDriversRules)
{
    const std::string two = "interrupts = <0 8 4 0>, <0 9 4 0>;";
    const std::pair<std::string, std::string> cases[] = {
        {"interrupts = <1 7 4 0>;", "described(PPI 7) described(PPI 7) "},
        {"interrupts = <1 7 4 &second>;", "no-node() described(PPI 7) "},
        {"interrupts = <1 7 4 0>; status = \"disabled\";", "no-node() no-node() "},
        {"", "no-interrupt() no-interrupt() "},
        {"interrupts = <0 8 4 0>;", "shared(SPI 8) shared(SPI 8) "},
        {"interrupts = <0 8 4 0>, <0 8 4 0>;", "shared(SPI 8) shared(SPI 8) "},
        {two, "guessed(SPI 8) guessed(SPI 9) "},
        {two + "interrupt-affinity = <&c1 &c0>;", "described(SPI 9) described(SPI 8) "},
        {two + "interrupt-affinity = <&c0 &gic>;", "described(SPI 8) no-interrupt() "},
        {two + "interrupt-affinity = <&c0 &c0>;", "no-interrupt() no-interrupt() "},
        {two + "interrupt-affinity = <&c0>;", "no-interrupt() no-interrupt() "},
        {"interrupts = <1 7 4 0>, <1 8 4 0>;", "no-interrupt() no-interrupt() "},
        {two + "interrupts-extended = <&gic 1 7 4 0>;", "described(PPI 7) described(PPI 7) "},
        {"interrupts = <1 7>;", "no-interrupt() no-interrupt() "},
        {two + "phandle = <77>; interrupt-parent = <77>;", "no-interrupt() no-interrupt() "},
    };
    for (const auto& [properties, expected] : cases) {
        EXPECT_EQ(findings(with_pmu(properties)), expected) << properties;
    }
}

TEST(DtCheck, IgnoresOtherUnitsCalledPmu)
{
    EXPECT_EQ(findings(board(R"(/ { pmu { compatible = "samsung,exynos4412-pmu", "arm,dsu-pmu";
                                          interrupts = <1 7 4 0>; }; };)")),
              "no-node() no-node() ");
}

TEST(DtCheck, RefusesWhatIsNoArmTree)
{
    const auto refusal_of = [](std::string_view blob) {
        return refusal([&] { check(Tree(blob, "x")); });
    };
    std::string blob(board("").blob());
    for (std::size_t size = 4; size < blob.size(); size++) {
        ASSERT_TRUE(mentions(refusal_of(blob.substr(0, size)), "is truncated")) << size;
    }
    blob[0x3b] = 0x77; // the root's opening tag
    EXPECT_TRUE(mentions(refusal_of(blob), "is damaged"));
    EXPECT_TRUE(mentions(refusal_of(""), "is empty"));
    EXPECT_TRUE(mentions(refusal_of("\177ELF"), "not a device tree blob"));
    EXPECT_TRUE(mentions(refusal_of("\x1f\x8b"), "gunzip"));
    EXPECT_TRUE(mentions(refusal_of(board("&c0 { compatible = \"riscv\"; };").blob()), "an Arm"));
}

TEST(DtFix, SaysWhatToLookUpOrToPoll)
{
    EXPECT_TRUE(mentions(refusal([] { plan_repair(board("")); }), "look up PMUIRQ"));
    EXPECT_TRUE(mentions(refusal([] { plan_repair(with_pmu("interrupts = <0 8 4 0>;")); }),
                         "polling is the way"));
}

// Repairs it both ways, which must agree.
Tree repaired(const Tree& tree, const Knowledge& knowledge)
{
    const Repair repair = plan_repair(tree, knowledge);
    Tree overlaid(apply_overlay(tree, carry_out(tree, repair, true)), "overlaid");
    EXPECT_EQ(findings(overlaid), findings(Tree(carry_out(tree, repair, false), "edited")));
    return overlaid;
}

TEST(DtFix, TakesTheUsersNumbers)
{
    EXPECT_EQ(findings(repaired(with_pmu("interrupts = <1 7 4 0>;"), {{116, 117}})),
              "described(SPI 116) described(SPI 117) ");
    for (const Cells& spis : {Cells{1}, Cells{1, 1}, Cells{1, 988}}) {
        EXPECT_TRUE(mentions(refusal<UsageError>([&] { plan_repair(board(""), {spis}); }), "SPI"));
    }
}

TEST(DtFix, GivesEachKindOfCoreItsOwnNode)
{
    const Tree tree = repaired(board("&c1 { compatible = \"arm,cortex-a72\"; };"), {{3, 4}});
    const Coverage coverage = check(tree);
    EXPECT_EQ(tree.text(*coverage.cores[0].pmu, "compatible"), "arm,cortex-a53-pmu");
    EXPECT_EQ(tree.text(*coverage.cores[1].pmu, "compatible"), "arm,cortex-a72-pmu");
}

TEST(DtFix, DropsASharedInterruptForPolling)
{
    EXPECT_EQ(findings(repaired(with_pmu("interrupts = <0 8 4 0>;"), {{}, true})),
              "no-interrupt() no-interrupt() ");
}

TEST(DtFix, DropsTheInterruptsOfAbsentCores)
{
    EXPECT_EQ(findings(repaired(with_pmu("interrupts = <0 1 4 0>, <0 2 4 0>, <0 3 4 0>;"), {})),
              "described(SPI 1) described(SPI 2) ");
}

TEST(DtFix, TakesAPpi)
{
    const Tree tree = repaired(board(""), {{}, false, 7});
    EXPECT_EQ(findings(tree), "described(PPI 7) described(PPI 7) ");
    EXPECT_EQ(tree.cells(check(tree).pmus.at(0), "interrupts"), (Cells{1, 7, 4, 0}));
    const Tree old = repaired(
        board(R"(&gic { compatible = "arm,gic-400"; #interrupt-cells = <3>; };)"), {{}, false, 7});
    EXPECT_EQ(old.cells(check(old).pmus.at(0), "interrupts"), (Cells{1, 7, 0x304}));
    EXPECT_TRUE(mentions(refusal<UsageError>([] {
                             plan_repair(board(""), {{}, false, 23});
                         }),
                         "take 16 off"));
    EXPECT_TRUE(mentions(refusal([] { plan_repair(board("")); }), "--ppi 7"));
}

Tree with_two_pmus(const std::string& first, const std::string& second)
{
    return board(R"(/ { a { compatible = "arm,cortex-a53-pmu"; )" + first +
                 R"( }; b { compatible = "arm,cortex-a72-pmu"; )" + second + " }; };");
}

TEST(DtCheck, FindsASharedInterruptHoweverTheNodesAreCut)
{
    const std::string spi = "interrupts = <0 8 4 0>;";
    const std::string shared = "shared(SPI 8) shared(SPI 8) ";
    const std::string first = spi + "interrupt-affinity = <&c0>;";
    EXPECT_EQ(findings(with_two_pmus(first, "interrupts = <0 8 1 0>; interrupt-affinity = <&c1>;")),
              shared);
    EXPECT_EQ(findings(with_two_pmus(spi + "interrupt-affinity = <&c0 &c1>;", "")), shared);
    EXPECT_EQ(findings(with_two_pmus(spi, "")), shared);
    EXPECT_EQ(findings(with_two_pmus(first, "interrupts = <0 9 4 0>; interrupt-affinity = <&c1>;")),
              "described(SPI 8) described(SPI 9) ");
}

TEST(DtFix, MergesNodesOnOnePpi)
{
    const Tree tree = with_two_pmus("interrupts = <1 7 4 0>;", "interrupts = <1 7 4 0>;");
    EXPECT_EQ(findings(tree), "shared(PPI 7) shared(PPI 7) ");
    EXPECT_EQ(findings(repaired(tree, {})), "described(PPI 7) described(PPI 7) ");
}

TEST(DtFix, DropsAffinitiesThatNameNoCpu)
{
    for (const std::string interrupts :
         {"interrupts = <0 1 4 0>, <0 2 4 0>, <0 3 4 0>;",
          "interrupts-extended = <&gic 0 1 4 0>, <&gic 0 2 4 0>, <&gic 0 3 4 0>;"}) {
        const Tree tree = with_pmu(interrupts + "interrupt-affinity = <9999 &c1 &c0>;");
        EXPECT_TRUE(mentions(check(tree).cores[1].reason, "drops the PMU"));
        EXPECT_EQ(findings(repaired(tree, {})), "described(SPI 3) described(SPI 2) ");
    }
}

TEST(DtFix, RepairsAllAtOnceForA32BitKernel)
{
    const std::pair<std::string, Knowledge> cases[] = {
        {"interrupts = <1 7 4 0>;", {}},
        {"interrupts = <0 1 4 0>, <0 2 4 0>;", {}},
        {"", {{3, 4}}},
        {"", {{}, false, 7}},
    };
    for (auto [properties, knowledge] : cases) {
        const Tree tree = with_pmu(properties);
        EXPECT_EQ(check(tree, true).worst(), Finding::no_node) << properties;
        knowledge.armv7_only = true;
        const Tree fixed = repaired(tree, knowledge);
        EXPECT_EQ(check(fixed, true).worst(), Finding::described) << properties;
        EXPECT_EQ(advice_for(fixed, true), "") << properties;
    }
    EXPECT_EQ(advice_for(with_pmu("interrupts = <1 7 4 0>;"), false), "");
}

} // namespace
} // namespace memweir::dt
