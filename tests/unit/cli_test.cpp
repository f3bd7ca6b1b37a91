// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"
#include "base/text.h"
#include "memweirctl/command.h"
#include "memweirctl/top_screen.h"
#include "refusal.h"
#include "scratch.h"

#include <algorithm>
#include <cstdlib>
#include <poll.h>
#include <pty.h>
#include <sys/wait.h>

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

TEST(Help, EveryCommandHasAManPageWithItsOptions)
{
    const Scratch folder;
    write_manual(folder.path);
    EXPECT_EQ(list_directory(folder.path).size(), all_commands().size() + 1);
    for (const Command* command : all_commands()) {
        const std::string name = "memweirctl-" + replace_all(command->name, " ", "-") + ".8";
        const std::string page = replace_all(read_file(folder / name), "\\-", "-");
        for (const Option& option : command->options) {
            EXPECT_TRUE(mentions(page, spell(option))) << name;
        }
    }
}

// What a terminal is sent, up to `last` or until ten seconds of silence.
std::string output_until(int terminal, std::string_view last)
{
    std::string output;
    pollfd ready{terminal, POLLIN, 0};
    char c = 0;
    while (!output.ends_with(last) && poll(&ready, 1, 10000) == 1 && read(terminal, &c, 1) == 1) {
        output += c;
    }
    return output;
}

[[noreturn]] void show_until_quit(const Frame& frame)
{
    setenv("TERM", "vt100", 1);
    unsetenv("COLUMNS");
    unsetenv("LINES");
    TopScreen screen({}, false);
    screen.show(frame);
    while (screen.wait(second)) {
    }
    _exit(0);
}

TEST(TopScreen, DrawsBarsFollowsAResizeAndQuits)
{
    Frame frame;
    frame.cores = {{1, "limited", {50 * MiB, 0}, {100 * MiB, unlimited}, {}, 0.25}};
    frame.processes = {{42, "hog\x1b[2J", {1}, {50 * MiB, 0}, 1}};
    winsize size{24, 83, 0, 0};
    int terminal = -1;
    const pid_t child = forkpty(&terminal, nullptr, nullptr, &size);
    ASSERT_GE(child, 0);
    if (child == 0) {
        show_until_quit(frame);
    }
    const UniqueFd closed_at_end(terminal);

    const std::string wide = output_until(terminal, "hog\\x1b[2J");
    EXPECT_TRUE(mentions(wide, "hog\\x1b[2J"));
    EXPECT_TRUE(mentions(wide, "WORST WINDOW"));
    EXPECT_EQ(std::ranges::count(wide, '|'), 10); // half of 20 cells

    size.ws_col = 65;
    ioctl(terminal, TIOCSWINSZ, &size);
    const std::string narrow = output_until(terminal, "hog");
    EXPECT_TRUE(mentions(narrow, "25.0%"));
    EXPECT_FALSE(mentions(narrow, "WORST WINDOW"));
    EXPECT_EQ(std::ranges::count(narrow, '|'), 8);

    ASSERT_EQ(write(terminal, "q", 1), 1);
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
}

} // namespace
} // namespace memweir::cli
