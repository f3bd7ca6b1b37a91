// SPDX-License-Identifier: GPL-2.0-only
#include "board/dt/report.h"

#include "base/format.h"
#include "base/text.h"

namespace memweir::dt {

std::string render(const Tree& tree, const Coverage& coverage, const std::string& advice, Form form)
{
    const std::string model = tree.text(Tree::root, "model");
    const bool ok = has_interrupt(coverage.worst());
    Sheet cores("cpu:CPU, node:NODE, pmu:PMU, interrupt:INTERRUPT, finding:FINDING, reason");
    unsigned cpu = 0;
    for (const auto& [node, finding, pmu, interrupt, reason] : coverage.cores) {
        cores.add(
            {cpu++, tree.path(node), pmu ? tree.path(*pmu) : Cell(), or_none(interrupt),
             Cell(name_of(finding)).as(reason.empty() ? std::string(explain(finding)) : reason),
             or_none(reason)});
    }
    if (form == Form::json) {
        return Json::object()
            .set("model", model)
            .set("ok", ok)
            .set("worst", name_of(coverage.worst()))
            .set("cores", cores.json())
            .set("advice", or_none(advice).json)
            .pretty();
    }
    return printable(model.empty() ? tree.name() : model) + '\n' + cores.text() + '\n' +
           (ok ? "Every core has an interrupt. 'memweirctl doctor' proves that it arrives.\n"
               : "Not every core has an interrupt of its own.\n") +
           (advice.empty() ? "" : wrap((ok ? "Note: " : "Cure: ") + printable(advice) + ".", 0));
}

std::string render(const Repair& repair, bool overlay, const std::optional<std::string>& written,
                   Form form)
{
    if (form == Form::json) {
        return Json::object()
            .set("repair", repair.edits.empty() ? Json() : Json(repair.summary))
            .set("polling", repair.polling)
            .set("overlay", overlay)
            .set("written", written)
            .pretty();
    }
    if (repair.edits.empty()) {
        return repair.polling ? "Nothing to repair: every core counts, and the module will poll.\n"
                              : "Nothing to repair: every core's interrupt is described.\n";
    }
    return written ? fmt::format("Wrote {} to {}.\nBoot with it, then run 'memweirctl doctor'.\n",
                                 printable(*written), printable(repair.summary))
                   : fmt::format("Would {}.\n", printable(repair.summary));
}

} // namespace memweir::dt
