<EnclaveConfiguration>
  <!-- The database lives here. Pages cost memory only once they are used. -->
  <HeapMaxSize>0x40000000</HeapMaxSize>
  <StackMaxSize>0x100000</StackMaxSize>
  <TCSNum>1</TCSNum>
</EnclaveConfiguration>
