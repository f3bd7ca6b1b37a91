// SPDX-License-Identifier: GPL-2.0-only
// Writes the section 8 pages into the current folder.
#include "base/file.h"
#include "memweirctl/manual.h"

int main()
{
    for (const auto& page : memweir::cli::manual_pages()) {
        memweir::replace_file(page.file, page.roff);
    }
}
