; A compute shader whose loop has two exits, so that it must be structurized.
target triple = "spirv-unknown-vulkan1.3-compute"

define void @main() #0 {
entry:
  %result = alloca i32
  %lane = call i32 @llvm.spv.thread.id.i32(i32 0)
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i32 %i, 10
  br i1 %more, label %body, label %done
body:
  %next = add i32 %i, 1
  store volatile i32 %next, ptr %result
  %found = icmp eq i32 %next, %lane
  br i1 %found, label %done, label %head
done:
  ret void
}

declare i32 @llvm.spv.thread.id.i32(i32)

attributes #0 = { "hlsl.numthreads"="4,1,1" "hlsl.shader"="compute" }
