<EnclaveConfiguration>
  <TCSNum>1</TCSNum>
  <StackMaxSize>0x40000</StackMaxSize>
  <HeapMaxSize>0x8000000</HeapMaxSize>
</EnclaveConfiguration>
