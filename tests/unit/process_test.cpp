// SPDX-License-Identifier: GPL-2.0-only
#include "base/machine.h"
#include "base/process.h"
#include "refusal.h"

#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <random>
#include <set>
#include <sys/wait.h>
#include <unistd.h>

namespace memweir {
namespace {

// One child of the shell stays in its group, and an orphan leaves even its session.
const std::vector<std::string> family = {"sh", "-c", "(setsid sleep 20 &); sleep 20 & echo; wait"};

// Its end is read only when no process is left that could write to it.
struct Pipe {
    Pipe()
    {
        int ends[2] = {-1, -1};
        EXPECT_EQ(pipe2(ends, O_CLOEXEC), 0);
        in = UniqueFd(ends[0]);
        out = UniqueFd(ends[1]);
    }

    [[nodiscard]] std::string line() const
    {
        std::string text;
        for (char c = 0; read(in.get(), &c, 1) == 1 && c != '\n';) {
            text += c;
        }
        return text;
    }

    bool deserted(int milliseconds)
    {
        out = UniqueFd();
        pollfd hangup{in.get(), 0, 0};
        return poll(&hangup, 1, milliseconds) == 1;
    }

    UniqueFd in, out;
};

TEST(Child, GivesItsStatusOutputAndEnvironment)
{
    const Pipe pipe;
    Child child({"sh", "-c", "echo $$ $WORD; exit 3"},
                {.output = pipe.out.get(), .environment = {"WORD=a b"}});
    EXPECT_EQ(pipe.line(), std::to_string(child.pid()) + " a b");
    EXPECT_EQ(child.wait(10 * second).value_or(Child::Exit{}).status, 3);

    Child sleeper({"sleep", "20"});
    EXPECT_FALSE(sleeper.wait(millisecond));
    sleeper.signal(SIGUSR1);
    EXPECT_EQ(sleeper.wait(10 * second).value_or(Child::Exit{}).status, 128 + SIGUSR1);
    EXPECT_TRUE(mentions(refusal([] { Child({"/no/such"}).wait(); }), "No such file"));
}

TEST(Child, KeepsNoDescriptorOfOurs)
{
    Pipe device;
    const Child child({"sleep", "20"});
    EXPECT_TRUE(device.deserted(5000));
}

TEST(Child, TakesItsFamilyWithIt)
{
    for (const bool foreground : {false, true}) {
        Pipe pipe;
        {
            const Child child(family, {.foreground = foreground, .output = pipe.out.get()});
            EXPECT_EQ(pipe.line(), "");
            EXPECT_FALSE(pipe.deserted(0));
        }
        EXPECT_TRUE(pipe.deserted(0));
    }
}

TEST(Child, LeavesADaemonOnlyInTheForeground)
{
    for (const bool foreground : {false, true}) {
        Pipe pipe;
        Child({"sh", "-c", "sleep 3 &"},
              {.foreground = foreground, .output = pipe.out.get(), .errors = pipe.out.get()})
            .wait(10 * second);
        EXPECT_EQ(pipe.deserted(0), !foreground);
    }
}

TEST(Child, WithAGraceEachOfTheFamilyGetsSigtermOnceAndTimeToFinish)
{
    // The orphan has a session of its own.
    const std::string parks = "trap 'echo parking; n=1' TERM; echo; "
                              "until [ $n ]; do sleep 0.01; done; sleep 0.15; echo parked";
    Pipe pipe;
    const UniqueFd null = open_file("/dev/null", O_WRONLY);
    Child child({"sh", "-c", R"((setsid sh -c "$0" &); sh -c "$0" & wait)", parks},
                {.output = pipe.out.get(), .errors = null.get(), .grace = 20 * second});
    EXPECT_EQ(pipe.line() + pipe.line(), "");
    EXPECT_TRUE(child.end());
    ASSERT_TRUE(pipe.deserted(0));
    std::multiset<std::string> said;
    for (std::string line; !(line = pipe.line()).empty();) {
        said.insert(line);
    }
    EXPECT_EQ(said, (std::multiset<std::string>{"parked", "parked", "parking", "parking"}));
}

TEST(Child, WhatOutlivesItsGraceIsKilled)
{
    Pipe pipe;
    Child child({"sh", "-c", "trap '' TERM; sleep 20 & echo; wait"},
                {.output = pipe.out.get(), .grace = 20 * millisecond});
    EXPECT_EQ(pipe.line(), "");
    EXPECT_FALSE(child.end());
    EXPECT_TRUE(pipe.deserted(0));
}

TEST(Child, NoneOutlivesOurSigkill)
{
    std::mt19937 random(1);
    for (int round = 0; round < 40; round++) {
        Pipe pipe;
        const pid_t owner = fork();
        ASSERT_GE(owner, 0);
        if (owner == 0) {
            setpgid(0, 0);
            Child(family, {.foreground = round % 2 == 0, .output = pipe.out.get()})
                .wait(20 * second);
            _exit(0);
        }
        setpgid(owner, owner);
        if (round < 4) {
            EXPECT_EQ(pipe.line(), "");
        }
        sleep_until(now() + static_cast<Nanoseconds>(random() % 5000) * microsecond);
        kill(round % 4 < 2 ? owner : -owner, SIGKILL);
        waitpid(owner, nullptr, 0);
        ASSERT_TRUE(pipe.deserted(10000)) << "round " << round;
    }
}

} // namespace
} // namespace memweir
