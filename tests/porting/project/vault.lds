/* g_global_data_sim exists only in Intel's simulator, yet version scripts name it in both modes. */
vault.so {
    global: enclave_entry; g_global_data; g_global_data_sim;
    local: *;
};
