#include "cli/fetch/report_file.h"

#include <fcntl.h>
#include <gyre/error.h>
#include <jansson.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/util.h"

/* Other JSON Lines have a "url" too, so the first must have all of our keys. */
static bool holds_a_report(const char *path) {
    json_t *first = json_load_file(path, JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, NULL);
    bool matches =
        json_unpack_ex(first, NULL, JSON_VALIDATE_ONLY,
                       "{s:o, s:o, s:b, s:i, s:I, s:o, s:i, s:I, s:o, s:o}", "url", "final_url",
                       "ok", "status", "bytes", "path", "attempts", "ms", "error", "message") == 0;
    json_decref(first);
    return matches;
}

int report_file_check(const char *path, bool overwrite) {
    struct stat status;
    if (stat(path, &status) != 0) {
        if (errno != ENOENT) return last_error();
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s", path);
        return or_error(access(dirname(folder), W_OK));
    }
    if (S_ISDIR(status.st_mode)) return -EISDIR;
    if (!overwrite && S_ISREG(status.st_mode) && status.st_size && !holds_a_report(path))
        return -GYRE_EFOREIGN_FILE;
    return or_error(access(path, W_OK));
}

int report_file_open(struct report_file *self, const char *path, bool may_be_read) {
    struct stat status;
    if (!may_be_read || stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return or_error(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (!realpath(path, self->path)) return last_error();
    sprintf(self->stand_in, "%s.XXXXXX", self->path);
    int fd = or_error(mkostemp(self->stand_in, O_CLOEXEC));
    if (fd < 0)
        self->stand_in[0] = '\0';
    else
        fchmod(fd, status.st_mode & 0777);
    return fd;
}

int report_file_settle(struct report_file *self) {
    int err = self->stand_in[0] ? or_error(rename(self->stand_in, self->path)) : 0;
    if (!err) self->stand_in[0] = '\0';
    return err;
}
