# The two private places of the POSIX layer: /tmp in memory, and encrypted folders.
target_sources(nsgx_tposix PRIVATE tmp_node.c tmp_tree.c
    encrypted_bytes.c encrypted_file.c encrypted_listing.c encrypted_store.c encrypted_tree.c)
