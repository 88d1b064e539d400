<EnclaveConfiguration>
  <TCSNum>3</TCSNum>
  <StackMaxSize>0x20000</StackMaxSize>
  <HeapMaxSize>0x800000</HeapMaxSize>
</EnclaveConfiguration>
