; What front ends other than clang make, or clang only without optimization.

define i32 @constant_folds(ptr %p, i32 %n) {
  %known = call i1 @llvm.is.constant.i32(i32 %n)
  %size = call i32 @llvm.objectsize.i32.p0(ptr %p, i1 false, i1 true, i1 false)
  %result = select i1 %known, i32 %n, i32 %size
  ret i32 %result
}

define void @wide_division(ptr %p) {
  %n = load i256, ptr %p
  %third = udiv i256 %n, 1000003
  store i256 %third, ptr %p
  ret void
}

define float @vector_intrinsics(ptr %p, <2 x i1> %mask, <2 x ptr> %pointers) {
  %loaded = call <2 x float> @llvm.masked.gather.v2f32.v2p0(<2 x ptr> %pointers, i32 4, <2 x i1> %mask, <2 x float> zeroinitializer)
  call void @llvm.masked.compressstore.v2f32(<2 x float> %loaded, ptr %p, <2 x i1> %mask)
  %product = call float @llvm.vector.reduce.fmul.v2f32(float 1.0, <2 x float> %loaded)
  ret float %product
}

define i32 @unreachable_block(i32 %n) {
entry:
  br label %done
dead:
  %self = add i32 %self, %n
  br i1 poison, label %dead, label %done
done:
  %result = phi i32 [ %n, %entry ], [ %self, %dead ]
  ret i32 %result
}

declare void @use(ptr)

define void @shadow_stack(ptr %object) gc "shadow-stack" {
  %root = alloca ptr
  call void @llvm.gcroot(ptr %root, ptr null)
  call void @llvm.gcwrite(ptr %object, ptr %object, ptr %root)
  call void @use(ptr %object)
  ret void
}

define ptr addrspace(1) @statepoint(ptr addrspace(1) %object, i32 %n) gc "statepoint-example" {
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void (ptr)) @use, i32 1, i32 0, ptr null, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %object), "deopt"(i32 %n) ]
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 0)
  ret ptr addrspace(1) %moved
}

define i64 @patch_point(i64 %n) {
  call void (i64, i32, ptr, i32, ...) @llvm.experimental.patchpoint.void(i64 1, i32 16, ptr null, i32 0, i64 %n)
  ret i64 %n
}
