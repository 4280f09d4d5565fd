/* The tests that the simulator skips. Every other one runs on it. */
#ifndef GYRE_TESTS_SUPPORT_KERNEL_ONLY_H
#define GYRE_TESTS_SUPPORT_KERNEL_ONLY_H

/* The reason, or NULL. */
const char *why_kernel_only(const char *name, const char *file);

#endif
