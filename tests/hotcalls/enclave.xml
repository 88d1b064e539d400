<EnclaveConfiguration>
  <TCSNum>10</TCSNum>
  <StackMaxSize>0x40000</StackMaxSize>
  <HeapMaxSize>0x1000000</HeapMaxSize>
</EnclaveConfiguration>
