// SPDX-License-Identifier: GPL-2.0-only
/* Every kind of event and argument, as C or as C++.  Each text holds the word "needle". */
#include <inttypes.h>
#include <memweir/trace.h>

#ifdef __cplusplus
extern "C"
#endif
void from_library(void);

static void scoped(int early)
{
	MEMWEIR_SCOPE_DEADLINE("needle outer", 5000);
	MEMWEIR_SCOPE("needle inner");

	if (early)
		return;
	MEMWEIR_INSTANT("needle instant");
}

int main(void)
{
	const struct { unsigned int bits : 3; } field = { 5 };
	const int16_t levels[] = { -1, 2, -3 };
	const float gains[] = { 0.5F, -1.25F };
	const uint8_t bytes[] = { 255, 0 };
	char word[] = "copied";
	int evaluated = 0;

	MEMWEIR_ERROR("needle", "needle before the start %d", ++evaluated);
	if (memweir_trace_start(NULL))
		return 1;
	memweir_thread_name("kinds");
	scoped(0);
	scoped(1);
	MEMWEIR_COUNTER("needle counter", -7);
	MEMWEIR_VALUE("needle real", 2.5);
	MEMWEIR_VALUE("needle string", word);
	MEMWEIR_ARRAY("needle levels", levels, 3);
	MEMWEIR_ARRAY("needle gains", gains, 2);
	MEMWEIR_ARRAY("needle bytes", bytes, 2);
	MEMWEIR_FLOW_BEGIN("needle flow", 9);
	MEMWEIR_FLOW_STEP("needle flow", 9);
	MEMWEIR_FLOW_END("needle flow", 9);
	MEMWEIR_INFO("needle", "needle 100%% {plain|text}; \"é\" \\ \x41\101 # // /*");
	MEMWEIR_WARN("needle", "needle %d %" PRIu64 " %x %lx %c %-8s| %5.2f %p", -1, UINT64_MAX, -1,
		     0xabcL, 'c', word, 3.14159, (void *)16);
	MEMWEIR_INFO("needle", "needle %*d %.*s %hhu %zu %u", 4, 7, 3, word, bytes[0],
		     sizeof(word), field.bits);
	MEMWEIR_DEBUG("needle", "needle hidden %d", ++evaluated);
	memweir_trace_set_level(MEMWEIR_LEVEL_DEBUG);
	MEMWEIR_DEBUG("needle", "needle shown");
	from_library();
	return evaluated;
}
