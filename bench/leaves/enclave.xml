<EnclaveConfiguration>
  <TCSNum>1</TCSNum>
  <UserRegionSize>0x40000000</UserRegionSize>
  <MiscSelect>1</MiscSelect>
  <MiscMask>0xFFFFFFFF</MiscMask>
</EnclaveConfiguration>
