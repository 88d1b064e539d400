<EnclaveConfiguration>
  <ProdID>2</ProdID>
  <ISVSVN>5</ISVSVN>
  <TCSNum>2</TCSNum>
  <TCSPolicy>1</TCSPolicy>
  <StackMaxSize>0x10000</StackMaxSize>
  <HeapMaxSize>0x1000000</HeapMaxSize>
</EnclaveConfiguration>
