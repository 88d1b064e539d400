<EnclaveConfiguration>
  <!-- Small, so that a leaked copy or an 8 MiB buffer exhausts it. -->
  <HeapMaxSize>0x200000</HeapMaxSize>
</EnclaveConfiguration>
