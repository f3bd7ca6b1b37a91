// SPDX-License-Identifier: GPL-2.0-only
// Any text is either refused with a cure, or gives a value that survives being written out.
#include "base/units.h"

#include "base/cpu_list.h"
#include "base/error.h"
#include "safe.h"

#include <cstdlib>

namespace {

template <typename Check>
void holds_or_is_refused(Check check)
{
    try {
        if (!check()) {
            std::abort();
        }
    } catch (const memweir::UsageError& error) {
        if (*error.cure() == '\0' || !is_safe_to_print(error.what())) {
            std::abort();
        }
    }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    using namespace memweir;
    const std::string_view text(reinterpret_cast<const char*>(data), size);
    holds_or_is_refused([&] {
        const Rate limit = parse_limit(text);
        return parse_limit(format_limit_exactly(limit)) == limit;
    });
    holds_or_is_refused([&] {
        const Bytes bytes = parse_size(text);
        return bytes == parse_rate(text);
    });
    holds_or_is_refused([&] { return parse_duration(text) >= 0; });
    holds_or_is_refused([&] { return parse_percent(text) >= 0; });
    holds_or_is_refused([&] {
        const CpuList cpus = parse_cpu_list(text);
        return !cpus.empty() && parse_cpu_list(format_cpu_list(cpus)) == cpus;
    });
    return 0;
}
