/* WebAssembly cannot fork, so node starts this program again for each test, one at a time. Its
 * files are in its own memory, and it prints straight to our output. */
#include "runner.h"

#include <emscripten.h>
#include <unistd.h>

/* One test that hangs holds up all the rest. */
#define WEB_TIME_LIMIT_SECONDS 60

/* clang-format off */
EM_JS(int, run_in_another_node, (size_t number, int seconds), {
    const options = {stdio: "inherit", timeout: seconds * 1000, killSignal: "SIGKILL"};
    const words = [process.argv[1], String(number)];
    return require("child_process").spawnSync(process.execPath, words, options).status ?? -1;
});
/* clang-format on */

static int last_status;

void runner_prepare(int argc, char **argv, char *root)
{
    (void)snprintf(root, VFS_MAX_PATH_BYTES, "/test");
    if (!put_folder(root) || chdir(root) != 0 || setenv("VFS_CONFIG", "/test/vfs.conf", 1) != 0 ||
        setenv("VFS_TEST_JOBS", "1", 1) != 0)
        abort();
    if (argc > 1)
        run_in_this_process(strtoul(argv[1], NULL, 10));
}

long runner_processor_count(void)
{
    return 1;
}

intptr_t runner_start(size_t number, const char *folder, const char *output)
{
    (void)folder, (void)output;
    last_status = run_in_another_node(number, WEB_TIME_LIMIT_SECONDS);
    return 1;
}

intptr_t runner_wait(int *exit_status, const char **accident)
{
    *exit_status = last_status;
    *accident = last_status < 0 ? "killed, or out of time" : NULL;
    return 1;
}
