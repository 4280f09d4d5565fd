#include "cli/cli.h"

int serve_command(int argc, char **argv) {
    return complain("serve is not built yet");
}
