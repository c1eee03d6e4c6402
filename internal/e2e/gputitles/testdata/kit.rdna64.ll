; Adds 1000 to each thread's number.
define amdgpu_cs void @from_ir(<4 x i32> inreg %buffer, i32 inreg %group, i32 %thread) align 256 {
  %first = shl i32 %group, 6
  %index = add i32 %first, %thread
  %offset = shl i32 %index, 2
  %old = call i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32> %buffer, i32 %offset, i32 0, i32 0)
  %new = add i32 %old, 1000
  call void @llvm.amdgcn.raw.buffer.store.i32(i32 %new, <4 x i32> %buffer, i32 %offset, i32 0, i32 0)
  ret void
}
