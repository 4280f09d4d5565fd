/* The engine and the file sink, on disks that misbehave. tests/cli has the ordinary cases. */
#include <fcntl.h>
#include <ftw.h>
#include <gyre/fetch.h>
#include <stdatomic.h>

#include "support/http_server.h"
#include "torture/valgrind.h"

static struct http_server server;
static char folder[64];
static gyre_system disk;
static gyre_fetch_progress progress;
static int saved, files_found;
static int64_t max_time;
static bool durable;

static int check_result(void *unused, const gyre_fetch_result *result) {
    if (result->error) {
        assert_null(result->path);
        if (result->error == -ENOSPC) assert_string_equal(result->kind, "disk");
        return 0;
    }
    size_t size = strtoul(result->item->url->path.data + 1, NULL, 10);
    char *data = malloc(size + 1);
    int fd = open(result->path, O_RDONLY);
    expect(read(fd, data, size + 1), size);
    require(matches_pattern(data, size, 0));
    close(fd);
    free(data);
    saved++;
    return 0;
}

static int fetch_files(int count, size_t size) {
    gyre_frontier *frontier = NULL;
    gyre_sink *sink = NULL;
    int err = gyre_memory_frontier_new(&frontier, 0)
                  ?: gyre_file_sink_new(
                         &sink, &(gyre_file_sink_options){.folder = folder, .fsync = durable});
    for (int i = 0; !err && i < count; i++) {
        char url[128];
        int length = snprintf(url, sizeof url, "%s/%zu-%d", server.url, size, i);
        err = frontier->ops->add(frontier, &(gyre_url_entry){.text = {url, (size_t)length}}, 1);
    }
    if (!err) {
        frontier->ops->seal(frontier);
        err = gyre_fetch(frontier, &(gyre_fetch_options){.sink = sink,
                                                         .attempts = 1,
                                                         .max_time = max_time,
                                                         .on_result = check_result,
                                                         .progress = &progress});
    }
    gyre_sink_free(sink);
    gyre_frontier_free(frontier);
    return err;
}

static int count_and_remove(const char *path, const struct stat *status, int type,
                            struct FTW *position) {
    if (type == FTW_F && !strstr(path, "record.sqlite") && !strstr(path, "/.gyre/lock")) {
        require(!strstr(path, "/.gyre/"));
        expect(status->st_size, strtoul(path + position->base, NULL, 10));
        files_found++;
    }
    return remove(path);
}

static int serve_and_run(void *body) {
    start_http_server(&server, serve_pattern);
    (*(void (**)(void))body)();
    stop_http_server(&server);
    return 0;
}

/* Afterwards every file in the folder must be whole, and no temporary one may be left. */
static void run_on(gyre_system system, void (*body)(void)) {
    snprintf(folder, sizeof folder, "/tmp/gyre-test-XXXXXX");
    require(mkdtemp(folder));
    disk = system;
    progress = (gyre_fetch_progress){0};
    saved = files_found = 0;
    expect_ok(gyre_run_with(&(gyre_loop_options){.system = &disk}, serve_and_run, (void *)&body));
    expect_ok(nftw(folder, count_and_remove, 8, FTW_DEPTH | FTW_PHYS));
}

static atomic_bool disk_stuck;

static ssize_t write_when_unstuck(int fd, const void *data, size_t size) {
    while (disk_stuck)
        usleep(1000);
    return write(fd, data, size > 10000 ? 10000 : size);
}

static int unstick_after_all_bodies(void *unused) {
    while (progress.bytes < 400 * 5000)
        expect_ok(gyre_sleep(GYRE_MSEC(1)));
    expect(saved, 0);
    disk_stuck = false;
    return 0;
}

static int unstick_once_pushed_back(void *unused) {
    for (uint64_t before = 0; !before || before != progress.bytes;) {
        before = progress.bytes;
        expect_ok(gyre_sleep(GYRE_MSEC(50)));
    }
    require(progress.bytes < 6 << 20);
    disk_stuck = false;
    return 0;
}

static void fetch_while_stuck(gyre_task_fn unstick, int count, size_t size) {
    disk_stuck = true;
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, unstick, NULL);
    expect_ok(fetch_files(count, size));
    expect_ok(gyre_scope_end(&scope));
    expect(saved, count);
}

static void small_files_on_a_stuck_disk(void) {
    fetch_while_stuck(unstick_after_all_bodies, 400, 5000);
}

static void large_files_on_a_stuck_disk(void) {
    fetch_while_stuck(unstick_once_pushed_back, 3, 8 << 20);
}

static void middling_files_on_a_stuck_disk(void) {
    fetch_while_stuck(unstick_once_pushed_back, 400, 60000);
}

TEST(a_slow_disk_does_not_stall_the_sockets) {
    gyre_system slow = *gyre_system_real();
    slow.write = write_when_unstuck;
    run_on(slow, small_files_on_a_stuck_disk);
    expect(files_found, 400);
}

TEST(a_slow_disk_pushes_back_before_memory_grows) {
    gyre_system slow = *gyre_system_real();
    slow.write = write_when_unstuck;
    run_on(slow, large_files_on_a_stuck_disk);
    run_on(slow, middling_files_on_a_stuck_disk);
}

static size_t space_left;

static ssize_t write_until_full(int fd, const void *data, size_t size) {
    if (size > space_left) size = space_left;
    space_left -= size;
    errno = ENOSPC;
    return size ? write(fd, data, size) : -1;
}

static void fill_the_disk(void) {
    space_left = 1000000;
    expect(fetch_files(5000, 30000), -ENOSPC);
    expect(saved, 33);
    require(server.requests < 1500);
}

TEST(a_full_disk_stops_the_fetch_and_leaves_no_short_file) {
    gyre_system full = *gyre_system_real();
    full.write = write_until_full;
    run_on(full, fill_the_disk);
    expect(files_found, 33);
}

static int open_without_tmpfile(int parent, const char *path, int flags, mode_t mode) {
    errno = EOPNOTSUPP;
    return (flags & O_TMPFILE) == O_TMPFILE ? -1 : openat(parent, path, flags, mode);
}

static int rename_without_flags(int from_folder, const char *from, int to_folder, const char *to,
                                unsigned flags) {
    errno = EINVAL;
    return flags ? -1 : renameat(from_folder, from, to_folder, to);
}

static int link_unprivileged(int from_folder, const char *from, int to_folder, const char *to,
                             int flags) {
    errno = ENOENT;
    return flags & AT_EMPTY_PATH ? -1 : linkat(from_folder, from, to_folder, to, flags);
}

static void fetch_twice(void) {
    for (int run = 0; run < 2; run++)
        expect_ok(fetch_files(5, 100) ?: fetch_files(2, 1 << 20));
    expect(saved, 14);
}

TEST(plainer_file_systems_and_kernels_work_too) {
    gyre_system systems[] = {*gyre_system_real(), *gyre_system_real(), *gyre_system_real()};
    systems[0].linkat = link_unprivileged;
    systems[1].openat = systems[2].openat = open_without_tmpfile;
    systems[2].renameat2 = rename_without_flags;
    for (size_t i = 0; i < 3; i++) {
        run_on(systems[i], fetch_twice);
        expect(files_found, 7);
    }
}

static int link_after_an_intruder(int from_folder, const char *from, int to_folder, const char *to,
                                  int flags) {
    if (strcmp(to, "3-0") == 0) {
        int fd = openat(to_folder, to, O_WRONLY | O_CREAT | O_EXCL, 0600);
        expect(write(fd, "own", 3), 3);
        close(fd);
    }
    return linkat(from_folder, from, to_folder, to, flags);
}

static void fetch_one(void) {
    expect_ok(fetch_files(1, 3));
    expect(saved, 1);
}

TEST(a_file_that_appears_after_the_claim_is_not_replaced) {
    gyre_system racing = *gyre_system_real();
    racing.linkat = link_after_an_intruder;
    run_on(racing, fetch_one);
    expect(files_found, 2);
}

static size_t failing_allocation;

static void fetch_short_of_memory(void) {
    fail_allocation(failing_allocation);
    int err = fetch_files(3, 300000);
    fail_allocation(0);
    if (!err) expect(progress.succeeded + progress.failed, 3);
    if (!allocation_failed()) expect(saved, 3);
}

TEST(running_out_of_memory_anywhere_leaks_and_damages_nothing) {
    do {
        failing_allocation++;
        run_on(*gyre_system_real(), fetch_short_of_memory);
        expect(bytes_allocated(), 0);
    } while (allocation_failed());
    require(failing_allocation > 20);
}

static int unstick_after_the_limit(void *unused) {
    expect_ok(gyre_sleep(max_time + GYRE_MSEC(200)));
    disk_stuck = false;
    return 0;
}

static void outwait_the_limit(void) {
    max_time = GYRE_SEC(2);
    fetch_while_stuck(unstick_after_the_limit, 1, 6 << 20);
    max_time = 0;
}

TEST(waiting_for_the_disk_does_not_count_against_a_url) {
    if (skipped_under_valgrind("is too slow for a limit of 2 s")) return;
    gyre_system slow = *gyre_system_real();
    slow.write = write_when_unstuck;
    run_on(slow, outwait_the_limit);
}

static atomic_size_t bytes_read;

static ssize_t count_reading(int fd, void *data, size_t size) {
    ssize_t count = read(fd, data, size);
    bytes_read += (size_t)count;
    return count;
}

static void fetch_a_large_file_often(void) {
    for (int run = 0; run < 3; run++)
        expect_ok(fetch_files(1, 1 << 20));
    expect(bytes_read, 0);
}

TEST(a_large_file_is_known_again_without_being_read) {
    gyre_system counting = *gyre_system_real();
    counting.read = count_reading;
    run_on(counting, fetch_a_large_file_often);
    expect(files_found, 1);
}

static int note_fsync(int fd) {
    struct stat status;
    expect_ok(fstat(fd, &status));
    note(S_ISDIR(status.st_mode) ? "d" : status.st_size == 3 ? "F" : "?");
    return fsync(fd);
}

static int note_link(int from_folder, const char *from, int to_folder, const char *to, int flags) {
    if (strcmp(to, "3-0") == 0) note("L");
    return linkat(from_folder, from, to_folder, to, flags);
}

TEST(with_fsync_the_bytes_are_synced_before_the_name_and_the_folders_too) {
    gyre_system watching = *gyre_system_real();
    watching.fsync = note_fsync;
    watching.linkat = note_link;
    run_on(watching, fetch_one);
    note(" ");
    durable = true;
    run_on(watching, fetch_one);
    durable = false;
    assert_string_equal(notes(), "L dddFLd");
}
