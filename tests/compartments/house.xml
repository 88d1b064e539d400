<EnclaveConfiguration>
  <TCSNum>3</TCSNum>
  <StackMaxSize>0x20000</StackMaxSize>
  <HeapMaxSize>0x400000</HeapMaxSize>
</EnclaveConfiguration>
