nsgx_workloads(compute SOURCES table.c integers.c reals.c)
