<EnclaveConfiguration>
  <ProdID>2</ProdID>
  <!-- One thread, since the enclave keeps one session. -->
  <TCSNum>1</TCSNum>
  <HeapMaxSize>0x40000</HeapMaxSize>
</EnclaveConfiguration>
