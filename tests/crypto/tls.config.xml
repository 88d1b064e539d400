<EnclaveConfiguration>
  <TCSNum>2</TCSNum>
  <TCSPolicy>1</TCSPolicy>
  <StackMaxSize>0x40000</StackMaxSize>
  <HeapMaxSize>0x200000</HeapMaxSize>
</EnclaveConfiguration>
