/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef LAB_H
#define LAB_H

#define LAB_LINE 64

/* One read of lab.ko's traffic file makes this many steps, and gives the time of each. */
#define LAB_STEPS 256
#define LAB_STEP_BYTES 8192

#endif /* LAB_H */
