<!-- What nsgx_add_enclave uses without CONFIG. Memory that is never touched costs nothing. -->
<EnclaveConfiguration>
  <TCSNum>8</TCSNum>
  <StackMaxSize>0x40000</StackMaxSize>
  <HeapMaxSize>0x4000000</HeapMaxSize>
</EnclaveConfiguration>
