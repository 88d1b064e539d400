<EnclaveConfiguration>
  <TCSNum>50</TCSNum>
  <StackMaxSize>0x20000</StackMaxSize>
  <HeapMaxSize>0x4000000</HeapMaxSize>
</EnclaveConfiguration>
