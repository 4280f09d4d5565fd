/* The file that a report goes to. These calls block. */
#ifndef GYRE_CLI_FETCH_REPORT_FILE_H
#define GYRE_CLI_FETCH_REPORT_FILE_H

#include <limits.h>
#include <stdbool.h>

/* Ready when zeroed. */
struct report_file {
    char path[PATH_MAX];
    char stand_in[PATH_MAX + 8]; /* where the lines go for now, or "" */
};

/* Returns 0 if the report could be opened, and changes nothing. A file that holds anything but an
 * earlier report gives -GYRE_EFOREIGN_FILE, unless `overwrite`. */
int report_file_check(const char *path, bool overwrite);

/* Opens a report that has passed the check, empty. An earlier one that `may_be_read` at this
 * moment, by whatever feeds the list, stays until report_file_settle.
 * Returns a descriptor or an error. */
int report_file_open(struct report_file *file, const char *path, bool may_be_read);
int report_file_settle(struct report_file *file);

#endif
