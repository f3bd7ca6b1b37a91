// SPDX-License-Identifier: GPL-2.0-only
// A folder that lasts as long as a test.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <ftw.h>
#include <gtest/gtest.h>
#include <string>

namespace memweir {

struct Scratch {
    Scratch() { EXPECT_NE(mkdtemp(path.data()), nullptr); }
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch()
    {
        const auto erase = [](const char* name, const struct stat*, int, FTW*) {
            return std::remove(name);
        };
        nftw(path.c_str(), erase, 8, FTW_DEPTH | FTW_PHYS);
    }

    std::string operator/(const std::string& name) const { return path + "/" + name; }

    std::string path = testing::TempDir() + "memweir-XXXXXX";
};

} // namespace memweir
