<EnclaveConfiguration>
  <!-- As much as the headers tell users to allow. -->
  <HeapMaxSize>0x100000</HeapMaxSize>
  <StackMaxSize>0x40000</StackMaxSize>
  <TCSNum>4</TCSNum>
</EnclaveConfiguration>
