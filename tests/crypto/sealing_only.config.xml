<EnclaveConfiguration>
  <TCSNum>1</TCSNum>
  <StackMaxSize>0x4000</StackMaxSize>
  <HeapMaxSize>0x10000</HeapMaxSize>
</EnclaveConfiguration>
