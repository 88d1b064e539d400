nsgx_workloads(memory SOURCES table.c bandwidth.c join.c)
