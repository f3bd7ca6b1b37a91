/* SPDX-License-Identifier: GPL-2.0-only */
/* For kernels that lack this header: compat.h has what the module needs of it. */
