/* Prints when SimGrid ends each flow. It takes SimGrid's options, a platform in which flow N goes
 * from host sN to rN, and then each flow's start in seconds and its bytes. */
#include <simgrid/actor.h>
#include <simgrid/engine.h>
#include <simgrid/host.h>
#include <stdio.h>
#include <stdlib.h>

/* Its arguments are the receiver, the start and the bytes. */
static void send_flow(int argc, char **argv)
{
    (void)argc;
    sg_actor_sleep_for(strtod(argv[1], NULL));
    sg_host_sendto(sg_host_self(), sg_host_by_name(argv[0]), strtod(argv[2], NULL));
    printf("%s %.17g\n", argv[0] + 1, simgrid_get_clock());
}

int main(int argc, char **argv)
{
    simgrid_init(&argc, argv);
    simgrid_load_platform(argv[1]);
    for (int flow = 0; 2 * flow + 3 < argc; flow++) {
        char sender[16], receiver[16];
        snprintf(sender, sizeof sender, "s%d", flow);
        snprintf(receiver, sizeof receiver, "r%d", flow);
        const char *const arguments[] = {receiver, argv[2 * flow + 2], argv[2 * flow + 3], NULL};
        sg_actor_create_(sender, sg_host_by_name(sender), send_flow, 3, arguments);
    }
    simgrid_run();
    return EXIT_SUCCESS;
}
