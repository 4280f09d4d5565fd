#include "cli/fetch/destination.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool same_file(const struct stat *one, const struct stat *other) {
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

int standard_stream_at(const char *path) {
    if (strcmp(path, "-") == 0) return STDOUT_FILENO;
    struct stat file, stream;
    if (stat(path, &file) != 0) return -1;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &stream) == 0 && same_file(&file, &stream) &&
            (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
            return fd;
    return -1;
}

/* Describes the file and returns "", or if it is missing, its folder and returns its name there.
 * Returns NULL if that is missing too. */
static const char *locate(const char *path, struct stat *status) {
    if ((strcmp(path, "-") == 0 ? fstat(STDOUT_FILENO, status) : stat(path, status)) == 0)
        return "";
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
    return stat(folder, status) == 0 ? name : NULL;
}

bool destinations_clash(const char *one, const char *other) {
    if (strcmp(one, other) == 0) return true;
    struct stat first, second;
    const char *first_name = locate(one, &first), *second_name = locate(other, &second);
    return first_name && second_name && strcmp(first_name, second_name) == 0 &&
           same_file(&first, &second) && !S_ISCHR(first.st_mode); /* such as /dev/null */
}
