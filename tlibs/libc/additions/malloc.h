/* The state of the heap, in bytes. A figure that does not fit in an int reads INT_MAX. */
struct mallinfo {
    int arena;    /* from the start of the heap to the end of the last block */
    int ordblks;  /* the number of free blocks */
    int smblks;   /* 0 */
    int hblks;    /* 0 */
    int hblkhd;   /* 0 */
    int usmblks;  /* the most that `arena` has been */
    int fsmblks;  /* 0 */
    int uordblks; /* allocated */
    int fordblks; /* free, within `arena` */
    int keepcost; /* 0 */
};

#ifdef __cplusplus
extern "C"
#endif
    struct mallinfo
    mallinfo(void);
