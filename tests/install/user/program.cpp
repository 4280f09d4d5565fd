// Lambdas as tasks, with destructors and an exception on their stacks.
#include <gyre.h>

#include <cstdio>
#include <stdexcept>
#include <string>

static int throw_and_catch(void *text) {
    try {
        std::string word = "caught";
        gyre_sleep(GYRE_MSEC(1));
        throw std::runtime_error(word);
    } catch (const std::exception &error) {
        *static_cast<std::string *>(text) += error.what();
    }
    return 0;
}

int main() {
    std::string text;
    int err = gyre_run(
        [](void *shared) {
            gyre_scope scope;
            gyre_scope_begin(&scope, GYRE_NEVER);
            gyre_spawn(&scope, throw_and_catch, shared);
            gyre_spawn(&scope, throw_and_catch, shared);
            return gyre_scope_end(&scope);
        },
        &text);
    std::puts(text.c_str());
    return err != 0;
}
