/* tensorctl: the command line, and which command takes which option. */
#include "client/tensorctl/command.h"
#include "client/tensorctl/file.h"
#include "client/tensorctl/help.h"

#include <getopt.h>
#include <jansson.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

struct command {
    const char *name;
    command_function *function;
    /* The letters of its options in `options`, besides those that every command takes. */
    const char *options;
    bool takes_words;
};

static const struct command commands[] = {
    {"run", command_run, "jfopt", true},        {"plan", command_plan, "jfo", true},
    {"bench", command_bench, "jfoptd", true},   {"functions", command_functions, "j", false},
    {"call", command_call, "j", true},          {"status", command_status, "j", false},
    {"top", command_top, "jdn", false},         {"metrics", command_metrics, "o", false},
    {"selftest", command_selftest, "j", false},
};

static const struct option options[] = {
    {"socket", required_argument, NULL, 's'},
    {"json", no_argument, NULL, 'j'},
    {"file", required_argument, NULL, 'f'},
    {"output", required_argument, NULL, 'o'},
    {"priority", required_argument, NULL, 'p'},
    {"timeout-ms", required_argument, NULL, 't'},
    {"seconds", required_argument, NULL, 'd'},
    {"count", required_argument, NULL, 'n'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {0},
};

static const char *option_name(int letter)
{
    const struct option *option = options;
    while (option->val != letter)
        option++;
    return option->name;
}

static double positive_number(int letter, const char *text, bool must_be_whole)
{
    char *end;
    double number = strtod(text, &end);
    if (*end || !(number > 0 && number <= INT32_MAX) || (must_be_whole && number != (int)number))
        fail(EXIT_USAGE, "--%s takes a positive %snumber, not \"%s\"", option_name(letter),
             must_be_whole ? "whole " : "", text);
    return number;
}

static tensord_priority parse_priority(const char *text)
{
    if (strcmp(text, "low") == 0)
        return TENSORD_PRIORITY_LOW;
    if (strcmp(text, "high") == 0)
        return TENSORD_PRIORITY_HIGH;
    if (strcmp(text, "normal") != 0)
        fail(EXIT_USAGE, "--priority is low, normal or high, not \"%s\"", text);
    return TENSORD_PRIORITY_NORMAL;
}

static void take_option(struct arguments *arguments, int letter, char *value)
{
    switch (letter) {
    case 's':
        arguments->socket = value;
        break;
    case 'j':
        arguments->json = true;
        break;
    case 'f':
        arguments->program_file = value;
        break;
    case 'o':
        if (arguments->output_count == TD_MAX_OUTPUTS)
            fail(EXIT_USAGE, "there can be at most %d outputs", TD_MAX_OUTPUTS);
        arguments->outputs[arguments->output_count++] = value;
        break;
    case 'p':
        arguments->priority = parse_priority(value);
        break;
    case 't':
        arguments->timeout_ms = (uint32_t)positive_number(letter, value, true);
        break;
    case 'd':
        arguments->seconds = positive_number(letter, value, false);
        break;
    case 'n':
        arguments->count = (long)positive_number(letter, value, true);
        break;
    case '?':
        fail(EXIT_USAGE, "see tensorctl --help; a program that starts with - goes after --");
    default:
        break;
    }
}

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
    }
    fail(EXIT_USAGE, "there is no command \"%s\": see tensorctl --help", name);
}

static void *allocate_for_json(size_t size)
{
    return allocated(malloc(size));
}

static enum exit_code execute(const struct command *command, const struct arguments *arguments)
{
    json_set_alloc_funcs(allocate_for_json, free);
    tensord *td = allocated(tensord_new(arguments->socket));
    require(td, tensord_set_name(td, "tensorctl"), NULL);
    require(td, tensord_set_priority(td, arguments->priority), NULL);
    tensord_set_timeout(td, arguments->timeout_ms);
    enum exit_code code = command->function(td, arguments);
    if (code != EXIT_UNRESPONSIVE)
        tensord_close(td);
    return code;
}

static enum exit_code obey(int argc, char **argv)
{
    struct arguments arguments = {0};
    bool given[128] = {0};
    int letter;
    while ((letter = getopt_long(argc, argv, "s:jf:o:p:t:d:n:hV", options, NULL)) != -1) {
        take_option(&arguments, letter, optarg);
        given[letter] = true;
    }
    if (given['V']) {
        puts("tensorctl " PACKAGE_VERSION);
        return EXIT_OK;
    }
    if (optind == argc || strcmp(argv[optind], "help") == 0) {
        bool was_asked = given['h'] || optind < argc;
        print_help(was_asked ? stdout : stderr,
                   optind + 1 < argc ? find_command(argv[optind + 1])->name : NULL);
        return was_asked ? EXIT_OK : EXIT_USAGE;
    }

    const struct command *command = find_command(argv[optind]);
    if (given['h']) {
        print_help(stdout, command->name);
        return EXIT_OK;
    }
    for (const struct option *option = options; option->name; option++) {
        if (given[option->val] && option->val != 's' && !strchr(command->options, option->val))
            fail(EXIT_USAGE, "%s does not take --%s", command->name, option->name);
    }
    arguments.words = argv + optind + 1;
    arguments.word_count = argc - optind - 1;
    if (arguments.word_count > 0 && !command->takes_words)
        fail(EXIT_USAGE, "%s takes no arguments, but got \"%s\"", command->name,
             arguments.words[0]);
    return execute(command, &arguments);
}

int main(int argc, char **argv)
{
    /* Only the character set: numbers are read and written alike everywhere. */
    setlocale(LC_CTYPE, "");
    standard_streams_reserve();
    enum exit_code code = obey(argc, argv);
    output_files_commit();
    return code;
}
