<!-- Gives both a dynamic (3.0) and a static (1.4) metadata block. -->
<EnclaveConfiguration>
  <ProdID>7</ProdID>
  <ISVSVN>3</ISVSVN>
  <StackMinSize>0x2000</StackMinSize>
  <StackMaxSize>0x4000</StackMaxSize>
  <HeapInitSize>0x10000</HeapInitSize>
  <HeapMaxSize>0x100000</HeapMaxSize>
  <TCSNum>4</TCSNum>
  <TCSMaxNum>6</TCSMaxNum>
  <TCSMinPool>1</TCSMinPool>
  <MiscSelect>1</MiscSelect>
  <MiscMask>0xFFFFFFFE</MiscMask>
</EnclaveConfiguration>
