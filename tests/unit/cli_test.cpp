// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/manual.h"
#include "refusal.h"

namespace memweir::cli {
namespace {

constexpr Option options[] = {{"cpus,cpu,c", "LIST", ""}, json_option, csv_option};
constexpr Command with_file{"try", "FILE [MORE]", "", "", options, "", nullptr};
constexpr Command with_command{"try", "-- COMMAND [ARGUMENT]...", "", "", options, "", nullptr};

TEST(Arguments, AliasesAndEverythingAfterTheDashes)
{
    for (const char* option : {"--cpus=1", "--cpu=1", "-c1"}) {
        const Arguments arguments(with_command, {option, "--", "ls", "--json", "", "--"});
        EXPECT_EQ(arguments.text("cpus"), "1");
        EXPECT_FALSE(arguments.has("json"));
        EXPECT_EQ(arguments.operands(), (std::vector<std::string>{"ls", "--json", "", "--"}));
    }
}

TEST(Arguments, WrongUsageIsExplained)
{
    const std::pair<std::vector<std::string>, const char*> cases[] = {
        {{}, "needs FILE"},
        {{"a", "b", "c"}, "unexpected argument 'c'"},
        {{"a", "--jsn"}, "did you mean --json?"},
        {{"a", "--cpus"}, "missing"},
        {{"a", "-c1", "--cpu=2"}, "twice"},
        {{"a", "--json", "--csv"}, "do not go together"},
    };
    for (const auto& bad : cases) {
        EXPECT_TRUE(mentions(refusal<UsageError>([&] { return Arguments(with_file, bad.first); }),
                             bad.second));
    }
}

TEST(Help, EveryCommandHasAnExampleThatParses)
{
    for (const Command* command : all_commands()) {
        const std::string start = "memweirctl " + std::string(command->name);
        int own = 0;
        for (const std::string_view line : split(command->examples, '\n')) {
            if (line.starts_with(start)) {
                const auto fields =
                    split(line.substr(0, line.find(" >")).substr(start.size()), ' ');
                EXPECT_NO_THROW(Arguments(*command, {fields.begin() + 1, fields.end()})) << line;
                own++;
            }
        }
        EXPECT_GT(own, 0) << command->name;
    }
}

TEST(Help, TheManPagesAreCurrent)
{
    for (const ManualPage& page : manual_pages()) {
        const auto committed = read_value(MEMWEIR_SOURCE_DIR "/userspace/man/" + page.file);
        EXPECT_TRUE(committed == trim(page.roff))
            << page.file << " is stale: cmake --build build --target manual";
    }
}

} // namespace
} // namespace memweir::cli
