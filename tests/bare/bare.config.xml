<EnclaveConfiguration>
  <TCSNum>1</TCSNum>
  <StackMaxSize>0x4000</StackMaxSize>
  <HeapMaxSize>0x1000</HeapMaxSize>
  <UserRegionSize>0x400000</UserRegionSize>
  <MiscSelect>1</MiscSelect>
  <EnableAEXNotify>1</EnableAEXNotify>
</EnclaveConfiguration>
