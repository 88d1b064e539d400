<EnclaveConfiguration>
  <TCSNum>2</TCSNum>
  <StackMaxSize>0x10000</StackMaxSize>
  <HeapMaxSize>0x100000</HeapMaxSize>
  <HeapMinSize>0x100000</HeapMinSize>
  <MiscSelect>1</MiscSelect>
  <PKRU>2</PKRU>
</EnclaveConfiguration>
