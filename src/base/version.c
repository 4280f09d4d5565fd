#include <gyre/base.h>

const char *gyre_version(void) {
    return GYRE_VERSION;
}
