target triple = "x86_64-unknown-linux-gnu"

define i32 @twice(i32 %x) {
  %y = mul i32 %x, 2
  ret i32 %y
}
