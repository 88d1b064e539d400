<EnclaveConfiguration>
  <ProdID>7</ProdID>
  <ISVSVN>3</ISVSVN>
  <TCSNum>12</TCSNum>
  <StackMaxSize>0x40000</StackMaxSize>
  <HeapMaxSize>0x800000</HeapMaxSize>
</EnclaveConfiguration>
