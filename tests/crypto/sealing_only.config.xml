<EnclaveConfiguration>
  <TCSNum>1</TCSNum>
  <StackMaxSize>0x2000</StackMaxSize>
  <HeapMaxSize>0x10000</HeapMaxSize>
</EnclaveConfiguration>
