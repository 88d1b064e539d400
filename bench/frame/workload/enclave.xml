<EnclaveConfiguration>
  <TCSNum>1</TCSNum>
  <StackMaxSize>0x100000</StackMaxSize>
  <HeapMaxSize>0x40000000</HeapMaxSize>
</EnclaveConfiguration>
