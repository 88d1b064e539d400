#include "server.h"
#include "server_t.h"

void start_inside(void) {
    server_start();
}

int serve_inside(int socket) {
    return server_serve(socket);
}
