#include "daemon/server/log.h"
#include "daemon/server/service.h"

#include <signal.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    /* Whoever reads the log may go away. */
    signal(SIGPIPE, SIG_IGN);

    struct options options = options_parse(argc, argv);
    struct td_error error;
    if (service_run(&options, &error))
        return EXIT_SUCCESS;
    log_line(LOG_ERR, "%s", error.message);
    return EXIT_FAILURE;
}
