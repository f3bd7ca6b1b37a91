// SPDX-License-Identifier: GPL-2.0-only
#include "measure/findings.h"

#include "base/file.h"
#include "base/text.h"
#include "control/module.h"

namespace memweir {

std::string with_findings(const std::string& path, const Module& module, const Settings& found,
                          const std::function<void(Findings&)>& note)
{
    // Afresh, as the user may have edited it meanwhile.  Reading a pipe would block.
    if (const std::string text = is_regular_file(path) ? read_file(path) : ""; !text.empty()) {
        return revised(text, printable(path), {found, {}, note, module.cpus()});
    }
    Settings settings = read_settings(module);
    settings.merge(found);
    Findings findings;
    note(findings);
    return format_configuration(settings, findings);
}

} // namespace memweir
