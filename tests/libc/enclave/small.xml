<EnclaveConfiguration>
  <HeapMaxSize>0x100000</HeapMaxSize>
  <TCSNum>6</TCSNum>
  <TCSPolicy>1</TCSPolicy>
</EnclaveConfiguration>
