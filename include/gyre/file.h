/* Files, pipes and the standard streams. */
#ifndef GYRE_FILE_H
#define GYRE_FILE_H

#include <fcntl.h>
#include <gyre/stream.h>
#include <sys/stat.h>

GYRE_BEGIN_DECLS

/* The system calls of the same names, made on the offload pool so that a slow disk does not stall
 * the loop. Each is a cancel point until it starts, and then runs to its end. */

/* Returns a descriptor, with O_CLOEXEC set. */
int gyre_file_open(const char *path, int flags, mode_t mode);

/* Reads `size` bytes, or fewer at the end of the file, and returns the count. Up to 1 MiB that is
 * in the page cache is read at once, without the pool. */
ssize_t gyre_file_read(int fd, void *data, size_t size, off_t offset);

/* Writes all of the bytes. */
int gyre_file_write(int fd, const void *data, size_t size, off_t offset);

/* Each returns 0 or the system call's error. */
int gyre_file_stat(const char *path, struct stat *status);
int gyre_file_fstat(int fd, struct stat *status);
int gyre_file_fsync(int fd);
int gyre_file_rename(const char *from, const char *to);
int gyre_file_unlink(const char *path);
int gyre_file_mkdir(const char *path, mode_t mode);

/* Closes even in a cancelled scope. */
int gyre_file_close(int fd);

/* Makes a stream of a file, pipe, terminal or socket, which it then owns, on failure too. It leaves
 * the descriptor's flags alone, as other processes may share them. */
int gyre_stream_from_fd(gyre_stream **stream, int fd);

/* gyre_file_open with mode 0666, then gyre_stream_from_fd. For a FIFO it parks, and can be
 * cancelled, until there is a reader or something to read. */
int gyre_stream_open(gyre_stream **stream, const char *path, int flags);

/* A stream on a copy of STDIN_FILENO, STDOUT_FILENO or STDERR_FILENO, whatever that leads to.
 * Closing it flushes it and leaves the original open. */
int gyre_stream_standard(gyre_stream **stream, int fd);

/* Writing to a pipe whose reader has closed gives -EPIPE, and no signal. */
int gyre_pipe(gyre_stream **reader, gyre_stream **writer);

GYRE_END_DECLS

#endif
