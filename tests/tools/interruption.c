/* A command that is interrupted, or fails, takes back what it has half written. */
#include "test.h"

#include <signal.h>

static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};

/* Sends the signal twice, as `timeout` does, once `begun` holds. Job control keeps the shell from
 * having the command ignore SIGINT. */
static void interrupt(const char *command, const char *begun, int number)
{
    void (*earlier)(int) = signal(number, SIG_DFL);
    Outcome outcome = shell(text("set -m; %s & pid=$!; "
                                 "until %s || ! kill -0 $pid; do sleep 0.01; done; "
                                 "kill -%d $pid; kill -%d $pid; wait $pid; echo $?",
                                 command, begun, number, number));
    (void)signal(number, earlier);
    CHECK_TEXT(outcome.out, text("%d\n", 128 + number));
}

TEST(an_interrupted_append_adds_nothing_even_while_it_waits_for_input)
{
    put_text("log", "old\n");
    SHELL("mkfifo pipe");
    for (size_t i = 0; i < COUNT(signals); i++) {
        interrupt("exec 3<> pipe; head -c 2500000 /dev/zero > pipe 3<&- & "
                  "vfs -d disk put --append log --from pipe",
                  "[ $(stat -c %s log) -gt 2000000 ]", signals[i]);
        CHECK_TEXT(get_text("log"), "old\n");
        CHECK_EQUAL(get_bytes("log").size, 4);
    }
}

TEST(an_interrupted_or_failed_add_leaves_the_pak_at_its_size)
{
    NEEDS("debug");
    put_text("source/file", "old");
    SHELL("vfs pack source game.vfs && mkdir more && truncate -s 200M more/large");
    size_t size = get_bytes("game.vfs").size;
    for (size_t i = 0; i < COUNT(signals); i++) {
        interrupt("vfs add game.vfs more --codec none -d throttle:disk -o throttle.latency_ms=40",
                  "[ $(stat -c %s game.vfs) -gt 100000 ]", signals[i]);
        CHECK_EQUAL(get_bytes("game.vfs").size, size);
    }
    CHECK_EQUAL(shell("ulimit -f 1000; vfs add game.vfs more --codec none").status, 1);
    CHECK_EQUAL(get_bytes("game.vfs").size, size);
    SHELL("vfs verify game.vfs");
}

TEST(an_interrupted_extract_leaves_no_part_of_a_file)
{
    NEEDS("debug");
    SHELL("mkdir source && touch source/first && truncate -s 400M source/large");
    interrupt("vfs -d throttle:disk -o disk.root=source -o throttle.latency_ms=40 extract out",
              "[ -e out/first ]", SIGTERM);
    CHECK_TEXT(names_in("out"), "first\n");
}

TEST(a_device_test_whose_reader_has_gone_removes_its_files)
{
    SHELL("mkdir files");
    void (*earlier)(int) = signal(SIGPIPE, SIG_DFL);
    (void)shell("vfs -o disk.root=files test-device disk | true");
    (void)signal(SIGPIPE, earlier);
    CHECK_TEXT(names_in("files"), "");
}
