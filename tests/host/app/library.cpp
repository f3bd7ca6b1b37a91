// SPDX-License-Identifier: GPL-2.0-only
// Sites in templates, lambdas and inline functions, for a shared library.
#include <memweir/trace.h>

template <typename T>
struct Filter {
    static void step(T value) { MEMWEIR_VALUE("needle template", value); }
};

inline void in_line()
{
    MEMWEIR_SCOPE("needle inline");
    [](int n) { MEMWEIR_INFO("needle", "needle lambda %d", n); }(3);
}

extern "C" void from_library()
{
    Filter<int>::step(1);
    Filter<double>::step(1.5);
    in_line();
}
