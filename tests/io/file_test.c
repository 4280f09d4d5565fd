#include <netinet/tcp.h>
#include <pty.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#include "support/sockets.h"

enum {
    LARGE = 5 << 20
};

static char path[64], other_path[64];

static void choose_paths(void) {
    snprintf(path, sizeof path, "/tmp/gyre-test-%d-a", getpid());
    snprintf(other_path, sizeof other_path, "/tmp/gyre-test-%d-b", getpid());
}

static void use_every_file_call(void) {
    choose_paths();
    struct stat status;
    char data[16];
    expect(gyre_file_open(path, O_RDONLY, 0), -ENOENT);
    int fd = gyre_file_open(path, O_RDWR | O_CREAT | O_EXCL, 0600);
    require(fd >= 0 && (fcntl(fd, F_GETFD) & FD_CLOEXEC));
    expect_ok(gyre_file_write(fd, "hello", 5, 2));
    expect_ok(gyre_file_fsync(fd));
    expect(gyre_file_read(fd, data, sizeof data, 1), 6);
    assert_memory_equal(data, "\0hello", 6);
    expect_ok(gyre_file_fstat(fd, &status));
    expect(status.st_size, 7);

    gyre_scope cancelled;
    gyre_scope_begin(&cancelled, 0);
    expect(gyre_file_rename(path, other_path), -ECANCELED);
    expect_ok(gyre_file_close(fd));
    gyre_scope_end(&cancelled);

    expect_ok(gyre_file_rename(path, other_path));
    expect(gyre_file_stat(path, &status), -ENOENT);
    expect_ok(gyre_file_stat(other_path, &status));
    expect(status.st_mode, S_IFREG | 0600);
    expect_ok(gyre_file_unlink(other_path));
    expect_ok(gyre_file_mkdir(path, 0700));
    gyre_stream *stream;
    expect(gyre_stream_open(&stream, path, O_RDONLY), -EISDIR);
    expect_ok(rmdir(path));
}

TASK_TEST(file_calls_do_what_the_system_calls_do) {
    use_every_file_call();
}

static int write_pattern(void *stream) {
    char *data = make_pattern(LARGE);
    for (size_t offset = 0, size; offset < LARGE; offset += size) {
        size = 1 + random_below(1U << random_below(19));
        if (size > LARGE - offset) size = LARGE - offset;
        struct iovec parts[] = {{data + offset, size / 2},
                                {data + offset + size / 2, size - size / 2}};
        expect_ok(gyre_writev(stream, parts, 2));
    }
    free(data);
    return gyre_close(stream);
}

static void expect_pattern(gyre_stream *stream) {
    char *all;
    expect(gyre_read_all(stream, &all, LARGE), LARGE);
    require(matches_pattern(all, LARGE, 0) && !all[LARGE]);
    gyre_free(all);
    expect_ok(gyre_close(stream));
}

TASK_TEST(files_are_streams) {
    choose_paths();
    gyre_stream *from, *to;
    expect_ok(gyre_stream_open(&to, path, O_WRONLY | O_CREAT | O_TRUNC));
    expect_ok(write_pattern(to));
    expect_ok(gyre_stream_open(&from, path, O_RDONLY));
    expect_ok(gyre_stream_open(&to, other_path, O_WRONLY | O_CREAT | O_TRUNC));
    expect(gyre_copy(from, to), LARGE);
    expect_ok(gyre_close(from) ?: gyre_close(to));
    expect_ok(gyre_stream_open(&from, other_path, O_RDONLY));
    expect_pattern(from);
    unlink(path);
    unlink(other_path);

    expect_ok(gyre_stream_open(&to, "/dev/full", O_WRONLY));
    expect_ok(gyre_write(to, "x", 1));
    expect(gyre_close(to), -ENOSPC);
}

static gyre_system watched_system;
static atomic_int calls_on_the_loop;

static void note_thread(void) {
    calls_on_the_loop += gyre_loop_current() != NULL;
}

static int watched_open(int folder, const char *name, int flags, mode_t mode) {
    return note_thread(), openat(folder, name, flags, mode);
}

static ssize_t watched_read(int fd, void *data, size_t size) {
    return note_thread(), read(fd, data, size);
}

static ssize_t watched_write(int fd, const void *data, size_t size) {
    return note_thread(), write(fd, data, size);
}

static ssize_t one_byte_pwrite(int fd, const void *data, size_t size, off_t offset) {
    return note_thread(), pwrite(fd, data, 1, offset);
}

static int watched_fsync(int fd) {
    note("fsync");
    return note_thread(), fsync(fd);
}

static int use_files(void *unused) {
    use_every_file_call();
    files_are_streams();
    return 0;
}

TEST(the_disk_is_touched_only_from_the_pool) {
    watched_system = *gyre_system_real();
    watched_system.openat = watched_open;
    watched_system.read = watched_read;
    watched_system.write = watched_write;
    watched_system.pwrite = one_byte_pwrite;
    watched_system.fsync = watched_fsync;
    expect_ok(gyre_run_with(&(gyre_loop_options){.system = &watched_system}, use_files, NULL));
    expect(calls_on_the_loop, 0);
    assert_string_equal(notes(), "fsync");
}

static void pass_pattern(gyre_stream *reader, gyre_stream *writer) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, write_pattern, writer);
    expect_pattern(reader);
    expect_ok(gyre_scope_end(&scope));
}

static bool knows_no_flags;

/* Takes the place of libc's, to act as Linux did before it had RWF_NOSIGNAL. */
ssize_t pwritev2(int fd, const struct iovec *parts, int count, off_t offset, int flags) {
    if (!knows_no_flags || !flags)
        return syscall(SYS_pwritev2, fd, parts, count, offset, offset, flags);
    errno = EOPNOTSUPP;
    return -1;
}

/* The default action of SIGPIPE would end the test. */
TASK_TEST(pipes_carry_bytes_and_raise_no_signal) {
    for (int round = 0; round < 2; round++) {
        knows_no_flags = round == 0;
        gyre_stream *reader, *writer;
        expect_ok(gyre_pipe(&reader, &writer));
        pass_pattern(reader, writer);
        expect_ok(gyre_pipe(&reader, &writer));
        expect_ok(gyre_close(reader));
        expect_ok(gyre_write(writer, "x", 1));
        expect(gyre_close(writer), -EPIPE);
    }
}

/* Both ends are on this one loop, so a call that blocked would never return. */
TASK_TEST(blocking_descriptors_stay_blocking_and_do_not_block_the_loop) {
    for (int kind = 0; kind < 2; kind++) {
        int ends[2];
        expect_ok(kind ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
        gyre_stream *reader, *writer;
        expect_ok(gyre_stream_standard(&reader, ends[0]));
        expect_ok(gyre_stream_from_fd(&writer, ends[1]));
        pass_pattern(reader, writer);
        expect(fcntl(ends[0], F_GETFL) & O_NONBLOCK, 0);
        expect_ok(close(ends[0]));
    }
}

TASK_TEST(a_terminal_is_a_stream_whose_read_can_be_cancelled) {
    int keyboard, terminal;
    expect_ok(openpty(&keyboard, &terminal, NULL, NULL, NULL));
    gyre_stream *stream;
    expect_ok(gyre_stream_from_fd(&stream, terminal));
    char line[16];
    gyre_scope scope;
    gyre_scope_begin(&scope, gyre_after(GYRE_MSEC(2)));
    expect(gyre_read_line(stream, line, sizeof line), -ECANCELED);
    gyre_scope_end(&scope);
    expect(write(keyboard, "one\ntwo\n", 8), 8);
    expect(gyre_read_line(stream, line, sizeof line), 4);
    expect(gyre_read_line(stream, line, sizeof line), 4);
    assert_string_equal(line, "two\n");
    expect_ok(gyre_close(stream));
    close(keyboard);
}

static int read_a_little_late(void *keyboard) {
    char data[4096];
    expect_ok(gyre_sleep(GYRE_MSEC(20)));
    for (ssize_t total = 0; total < 200000; total += read(*(int *)keyboard, data, sizeof data))
        expect(gyre_wait_ready(*(int *)keyboard, GYRE_READABLE), GYRE_READABLE);
    return 0;
}

TASK_TEST(a_terminal_that_is_behind_does_not_block_the_loop) {
    int keyboard, terminal;
    expect_ok(openpty(&keyboard, &terminal, NULL, NULL, NULL));
    gyre_stream *stream;
    expect_ok(gyre_stream_from_fd(&stream, terminal));
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, read_a_little_late, &keyboard);
    expect_ok(gyre_printf(stream, "%200000s", ""));
    expect_ok(gyre_scope_end(&scope));
    expect_ok(gyre_close(stream));
    close(keyboard);
}

TASK_TEST(a_cancelled_read_leaves_later_input_to_others) {
    int ends[2];
    char byte;
    gyre_stream *stream = NULL;
    expect_ok(pipe2(ends, O_NONBLOCK));
    expect_ok(gyre_stream_standard(&stream, ends[0]));
    gyre_stream_set_inactivity_limit(stream, GYRE_MSEC(1));
    expect(gyre_read(stream, &byte, 1), -ETIMEDOUT);
    expect(write(ends[1], "x", 1), 1);
    expect_ok(gyre_sleep(GYRE_MSEC(2)));
    expect(read(ends[0], &byte, 1), 1);
    gyre_close(stream);
    close(ends[0]);
    close(ends[1]);
}

static int write_to_fifo(void *unused) {
    gyre_stream *stream;
    expect_ok(gyre_stream_open(&stream, path, O_WRONLY));
    return write_pattern(stream);
}

static int write_file_and_close(void *stream) {
    int fd = gyre_file_open(path, O_RDONLY, 0);
    expect_ok(gyre_write_file(stream, fd, 0, LARGE));
    expect_ok(gyre_file_close(fd));
    return gyre_close(stream);
}

TASK_TEST(writing_a_file_to_a_blocking_socket_does_not_stop_the_loop) {
    choose_paths();
    gyre_stream *reader, *writer;
    expect_ok(gyre_stream_open(&writer, path, O_WRONLY | O_CREAT));
    expect_ok(write_pattern(writer));
    int ends[2];
    expect_ok(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    expect_ok(gyre_stream_from_fd(&reader, ends[0]));
    expect_ok(gyre_stream_from_fd(&writer, ends[1]));
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, write_file_and_close, writer);
    expect_pattern(reader);
    expect_ok(gyre_scope_end(&scope));
    unlink(path);
}

static int cork_of(gyre_stream *stream) {
    int corked = -1;
    expect_ok(gyre_socket_get_option(gyre_stream_socket(stream), IPPROTO_TCP, TCP_CORK, &corked,
                                     &(socklen_t){sizeof corked}));
    return corked;
}

TASK_TEST(a_socket_that_waits_to_send_a_file_has_only_its_owners_cork) {
    choose_paths();
    gyre_stream *reader, *writer;
    expect_ok(gyre_stream_open(&writer, path, O_WRONLY | O_CREAT));
    expect_ok(write_pattern(writer));
    for (int corked = 0; corked <= 1; corked++) {
        stream_pair(&reader, &writer);
        gyre_socket *socket = gyre_stream_socket(writer);
        expect_ok(gyre_socket_set_option(socket, IPPROTO_TCP, TCP_CORK, &corked, sizeof corked));
        expect_ok(
            gyre_socket_set_option(socket, SOL_SOCKET, SO_SNDBUF, &(int){1 << 17}, sizeof(int)));
        gyre_scope scope;
        gyre_scope_begin(&scope, GYRE_NEVER);
        gyre_spawn(&scope, write_file_and_close, writer);
        const char *first;
        require(gyre_peek(reader, 1, &first) > 0);
        expect(cork_of(writer), corked);
        expect_pattern(reader);
        expect_ok(gyre_scope_end(&scope));
    }
    unlink(path);
}

TASK_TEST(opening_a_fifo_waits_for_its_other_end_and_can_be_cancelled) {
    choose_paths();
    expect_ok(mkfifo(path, 0600));
    gyre_stream *stream;
    gyre_scope scope;
    for (int flags = O_RDONLY; flags <= O_WRONLY; flags++) {
        gyre_scope_begin(&scope, gyre_after(GYRE_MSEC(20)));
        expect(gyre_stream_open(&stream, path, flags), -ECANCELED);
        gyre_scope_end(&scope);
        expect_ok(gyre_sleep(GYRE_MSEC(5))); /* io_uring lets go of the FIFO in the next turn */
    }
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, write_to_fifo, NULL);
    expect_ok(gyre_stream_open(&stream, path, O_RDONLY));
    expect_pattern(stream);
    expect_ok(gyre_scope_end(&scope));
    unlink(path);
}
