/* gyre info */
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "cli/options.h"

int info_command(int argc, char **argv) {
    struct common_settings common = {0};
    int first = parse_options(argc, argv, &(struct command_spec){.usage = "gyre info [OPTION...]"},
                              &common);
    if (first < argc) return complain("gyre info takes no arguments, but got '%s'", argv[first]);
    gyre_loop *loop = open_loop(&common);
    if (!loop) return EXIT_USAGE;
    gyre_loop_info info = gyre_loop_describe(loop);
    gyre_loop_free(loop);

    struct utsname system;
    struct rlimit descriptors;
    uname(&system);
    getrlimit(RLIMIT_NOFILE, &descriptors);
    printf("version: %s\n", gyre_version());
    printf("kernel: %s %s\n", system.release, system.machine);
    printf("backend: %s\n", gyre_backend_name(info.backend));
    printf("reason: %s\n", info.reason);
    printf("features:%s", info.features ? "" : " none");
    for (unsigned feature = 1; gyre_feature_name(feature); feature <<= 1)
        if (info.features & feature) printf(" %s", gyre_feature_name(feature));
    printf("\ndescriptors: %ju, and at most %ju\n", (uintmax_t)descriptors.rlim_cur,
           (uintmax_t)descriptors.rlim_max);
    return 0;
}
