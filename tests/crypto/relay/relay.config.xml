<EnclaveConfiguration>
  <ProdID>7</ProdID>
  <ISVSVN>2</ISVSVN>
  <TCSNum>4</TCSNum>
  <StackMaxSize>0x20000</StackMaxSize>
  <HeapMaxSize>0x80000</HeapMaxSize>
</EnclaveConfiguration>
