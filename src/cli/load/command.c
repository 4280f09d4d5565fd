#include "cli/cli.h"

int load_command(int argc, char **argv) {
    return complain("load is not built yet");
}
