#include "client/tensorctl/help.h"

#include <string.h>

#define INPUTS                                                               \
    "\nA VALUE is:\n"                                                        \
    "  0.5, [1, 2, 3]       a number or a nested list\n"                     \
    "  FILE                 a .npy, PNG or JPEG file; - is standard input\n" \
    "  FILE:DTYPE:SHAPE     raw little-endian data, such as frame.yuv:u8:1620x1920\n"
#define PLACEHOLDER "  DTYPE:SHAPE          a tensor without a file, such as f32:3x224x224\n"
#define PROGRAM_OPTIONS \
    "\nOptions:\n"      \
    "  -f, --file FILE      read the program from FILE, and give no PROGRAM\n"
#define NAMED_OUTPUT \
    "  -o, --output NAME    compute NAME instead of the last statement; repeatable\n"
#define RUN_OPTIONS                                \
    "  -p, --priority P     low, normal or high\n" \
    "  -t, --timeout-ms N   stop a run after N milliseconds\n"
#define JSON_OPTION "  -j, --json           report in JSON\n"

static const char overview[] =
    "Usage: tensorctl [--socket PATH] COMMAND [ARGUMENT]...\n"
    "Use, script and watch the tensord compute service.\n"
    "\nCommands:\n"
    "  run        run a program on files, numbers and lists\n"
    "  plan       show a program's result shapes and its fused passes\n"
    "  bench      time a program\n"
    "  functions  list the functions of the language\n"
    "  call       make any request, in JSON\n"
    "  status     summarise the daemon\n"
    "  top        watch its clients\n"
    "  metrics    print its counters for Prometheus\n"
    "  selftest   check its kernels against reference values, and time them\n"
    "\nOptions:\n"
    "  -s, --socket PATH    default: $TENSORD_SOCKET, or /run/tensord/tensord.sock\n"
    "  -h, --help           this text, or after a command, that command's\n"
    "  -V, --version\n"
    "\nExamples:\n"
    "  tensorctl run 'y = relu(x * g)' x=in.npy g=0.5 -o y=out.npy\n"
    "  tensorctl run 'u8(255 * (x / 255) ** 0.45)' x=photo.jpg -o bright.png\n"
    "  tensorctl bench 'maxpool(x, 3, stride=2)' x=i8:64x112x112\n"
    "\nExit status:\n"
    "  0 success                           4 the daemon cannot be reached\n"
    "  1 a failed self-test, no memory     5 it refused the program or request\n"
    "  2 a wrong command line              6 a limit, a denial or a timeout\n"
    "  3 a file cannot be read or written  7 it does not answer in time\n";

static const struct {
    const char *command;
    const char *text;
} pages[] = {
    {"run",
     "PROGRAM [NAME=VALUE]... [OPTION]...\n"
     "Run PROGRAM. Without -o, print the value of its last statement.\n" INPUTS PROGRAM_OPTIONS
     "  -o, --output OUTPUT  NAME prints a value, NAME=FILE writes it, and FILE writes\n"
     "                       the last statement's; repeatable. FILE ends in .npy or .png,\n"
     "                       or for raw data in .raw, .bin or :raw; - is raw on standard\n"
     "                       output\n" RUN_OPTIONS JSON_OPTION},
    {"plan",
     "PROGRAM [NAME=VALUE]... [OPTION]...\n"
     "Check PROGRAM, and show its results' shapes and its passes over memory.\n" INPUTS PLACEHOLDER
         PROGRAM_OPTIONS NAMED_OUTPUT JSON_OPTION},
    {"bench",
     "PROGRAM [NAME=VALUE]... [OPTION]...\n"
     "Time PROGRAM on shared memory, as a C app would run it.\n" INPUTS PLACEHOLDER PROGRAM_OPTIONS
         NAMED_OUTPUT "  -d, --seconds S      how long to measure (1)\n" RUN_OPTIONS JSON_OPTION},
    {"functions", "[--json]\nList the functions of the language.\n"},
    {"call", "[METHOD [PARAMS]]\n"
             "Make a request whose PARAMS are a JSON array, and print the result as JSON.\n"
             "Without arguments, read \"METHOD PARAMS\" lines and print one line for each:\n"
             "its result, or {\"error\": {\"code\": ..., \"message\": ...}}.\n"
             "\n  tensorctl call run '[\"x * 2\", {\"x\": [1, 2, 3]}]'\n"},
    {"status", "[--json]\nSummarise the daemon: its version, load, errors and latency.\n"},
    {"top", "[OPTION]...\nShow each client's load, busiest first, until interrupted.\n"
            "\nOptions:\n"
            "  -d, --seconds S      the time between views (1)\n"
            "  -n, --count N        stop after N views\n" JSON_OPTION},
    {"metrics", "[-o FILE]\nPrint the daemon's counters in Prometheus's text format.\n"
                "-o replaces FILE in one step, as node_exporter's textfile collector needs.\n"},
    {"selftest",
     "[--json]\nCheck the running daemon's kernels against plain loops, and print their speed.\n"},
};

void print_help(FILE *stream, const char *command)
{
    if (!command) {
        fputs(overview, stream);
        return;
    }
    for (size_t i = 0; i < sizeof pages / sizeof *pages; i++) {
        if (strcmp(pages[i].command, command) == 0)
            fprintf(stream, "Usage: tensorctl %s %s", command, pages[i].text);
    }
}
