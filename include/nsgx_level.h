/* How well an enclave is protected. The monitor assigns the level; it enters every key and every quote. */
#ifndef NSGX_LEVEL_H
#define NSGX_LEVEL_H

/* Ordered: each level keeps out all that the one before it does. The numbers are a stored format. */
enum nsgx_level {
    NSGX_LEVEL_NONE = 0,    /* shared or device mode, or a debug enclave: nothing to vouch for */
    NSGX_LEVEL_PROCESS = 1, /* a process of its own: the app's stray accesses, and other users */
    NSGX_LEVEL_SERVICE = 2, /* the monitor has its own user: any code in the app, every non-root user */
    NSGX_LEVEL_VMPL = 3     /* the monitor runs at VMPL0: the guest kernel */
};

#define NSGX_LEVEL_COUNT 4

#endif
