/* Prints Gyre's version and the features in use, if the back end in GYRE_BACKEND works here. */
#include "check.h"

int main(void) {
    gyre_loop *loop;
    int err = gyre_loop_new(&loop, NULL);
    if (err) {
        fprintf(stderr, "%s\n", gyre_strerror(err));
        return EXIT_UNSUPPORTED;
    }
    gyre_loop_info info = gyre_loop_describe(loop);
    printf("%s on %s", gyre_version(), gyre_backend_name(info.backend));
    for (unsigned feature = 1; gyre_feature_name((gyre_feature)feature); feature <<= 1)
        if (info.features & feature) printf(" +%s", gyre_feature_name((gyre_feature)feature));
    putchar('\n');
    gyre_loop_free(loop);
    return 0;
}
