<EnclaveConfiguration>
  <TCSNum>8</TCSNum>
  <TCSPolicy>1</TCSPolicy>
  <StackMaxSize>0x40000</StackMaxSize>
  <HeapMaxSize>0x10000000</HeapMaxSize>
</EnclaveConfiguration>
