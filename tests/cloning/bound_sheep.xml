<EnclaveConfiguration>
  <TCSNum>1</TCSNum>
  <TCSPolicy>0</TCSPolicy>
  <StackMaxSize>0x10000</StackMaxSize>
  <HeapMaxSize>0x100000</HeapMaxSize>
</EnclaveConfiguration>
