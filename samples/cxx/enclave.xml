<EnclaveConfiguration>
  <HeapMaxSize>0x10000000</HeapMaxSize>
  <TCSNum>2</TCSNum>
</EnclaveConfiguration>
