; Work for the inliner, the scalar passes and the vectorizer.
target triple = "x86_64-unknown-linux-gnu"

define internal i32 @scale(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %y = load i32, ptr %slot
  %z = mul i32 %y, 3
  ret i32 %z
}

define void @scale_all(ptr noalias %to, ptr noalias %from, i64 %count) {
entry:
  br label %test
test:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i64 %i, %count
  br i1 %more, label %body, label %done
body:
  %source = getelementptr inbounds i32, ptr %from, i64 %i
  %x = load i32, ptr %source
  %y = call i32 @scale(i32 %x)
  %place = getelementptr inbounds i32, ptr %to, i64 %i
  store i32 %y, ptr %place
  %next = add nuw i64 %i, 1
  br label %test
done:
  ret void
}
