#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "support/test.h"

static gyre_loop_info describe(gyre_loop_options options) {
    gyre_loop *loop;
    expect_ok(gyre_loop_new(&loop, &options));
    gyre_loop_info info = gyre_loop_describe(loop);
    gyre_loop_free(loop);
    return info;
}

TEST(the_environment_picks_the_back_end_and_its_tier) {
    gyre_loop_info info = describe((gyre_loop_options){0});
    const char *asked = getenv("GYRE_BACKEND");
    if (asked) assert_string_equal(gyre_backend_name(info.backend), asked);
    for (unsigned feature = 1; gyre_feature_name(feature); feature <<= 1)
        if (strstr(getenv("GYRE_DISABLE") ?: "", gyre_feature_name(feature)))
            expect(info.features & feature, 0);
    expect(describe((gyre_loop_options){.disable = ~0U}).features, 0);
    expect(describe((gyre_loop_options){.backend = GYRE_BACKEND_EPOLL}).backend,
           GYRE_BACKEND_EPOLL);
}

static void in_child(void (*body)(int), int argument) {
    pid_t child = fork();
    if (child == 0) {
        unsetenv("GYRE_BACKEND");
        body(argument);
        _exit(0);
    }
    int status;
    expect(waitpid(child, &status, 0), child);
    expect(status, 0);
}

static void with_uring_denied(int error) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_io_uring_setup, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (unsigned)error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    expect_ok(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    expect_ok(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter}));
    gyre_loop_info info = describe((gyre_loop_options){0});
    expect(info.backend, GYRE_BACKEND_EPOLL);
    require(strstr(info.reason, error == EPERM    ? "denied"
                                : error == ENOSYS ? "missing"
                                                  : "memory"));
    gyre_loop *loop;
    expect(gyre_loop_new(&loop, &(gyre_loop_options){.backend = GYRE_BACKEND_URING}), -error);
}

TEST(auto_falls_back_where_io_uring_is_blocked) {
    in_child(with_uring_denied, EPERM);
    in_child(with_uring_denied, ENOSYS);
    in_child(with_uring_denied, ENOMEM);
}

static void with_old_uring(int unused) {
    expect(describe((gyre_loop_options){.disable = GYRE_FEATURE_MULTISHOT}).backend,
           GYRE_BACKEND_EPOLL);
}

TEST(auto_prefers_epoll_to_an_old_io_uring) {
    in_child(with_old_uring, 0);
}

static void with_misspelt_setting(int which) {
    setenv(which ? "GYRE_BACKEND" : "GYRE_DISABLE", "kqueue", 1);
    gyre_loop *loop;
    expect(gyre_loop_new(&loop, NULL), -GYRE_ESETTING);
}

TEST(a_misspelt_setting_is_an_error) {
    in_child(with_misspelt_setting, 0);
    in_child(with_misspelt_setting, 1);
}
