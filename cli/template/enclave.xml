<EnclaveConfiguration>
  <!-- Enclaves with the same key and product can share sealed data. Raise the version with each security fix. -->
  <ProdID>1</ProdID>
  <ISVSVN>1</ISVSVN>
  <!-- How many threads may be inside at once, the stack of each, and the heap. -->
  <TCSNum>8</TCSNum>
  <StackMaxSize>0x40000</StackMaxSize>
  <HeapMaxSize>0x4000000</HeapMaxSize>
  <!-- 1 for a release: the enclave then cannot be created for debugging. -->
  <DisableDebug>0</DisableDebug>
</EnclaveConfiguration>
