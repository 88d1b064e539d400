<EnclaveConfiguration>
  <TCSNum>4</TCSNum>
  <TCSPolicy>1</TCSPolicy>
  <StackMaxSize>0x40000</StackMaxSize>
  <HeapMaxSize>0x8000000</HeapMaxSize>
</EnclaveConfiguration>
