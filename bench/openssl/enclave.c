#include "server.h"
#include "server_t.h"

void start_inside(void) {
    server_start();
}

int serve_inside(int socket) {
    return server_serve(socket);
}

int take_turns_inside(server_turn *turns, size_t count) {
    return server_take_turns(turns, count);
}
