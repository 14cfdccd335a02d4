(module
  (import "host" "report" (func $report (param i32)))
  (memory 1)

  (func $gcd (export "gcd") (param $a i32) (param $b i32) (result i32)
    (block $done
      (loop $next
        (br_if $done (i32.eqz (local.get $b)))
        (local.get $b)
        (local.set $b (i32.rem_u (local.get $a) (local.get $b)))
        (local.set $a)
        (br $next)))
    (local.get $a))

  ;; Two nested loops, with a product that is computed twice and values that live across both.
  (func (export "table") (param $n i32) (param $scale i32) (local $i i32) (local $j i32)
    (loop $rows
      (local.set $j (i32.const 0))
      (loop $columns
        (i32.store
          (i32.shl (i32.mul (local.get $i) (local.get $j)) (i32.add (i32.const 1) (i32.const 1)))
          (i32.add (i32.mul (local.get $i) (local.get $j)) (local.get $scale)))
        (br_if $columns (i32.lt_u (local.tee $j (i32.add (local.get $j) (i32.const 1))) (local.get $n))))
      (call $report (local.get $i))
      (br_if $rows (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (local.get $n)))))

  (func (export "collatz") (param $n i64) (result i32) (local $steps i32)
    (block $done
      (loop $next
        (br_if $done (i64.le_u (local.get $n) (i64.const 1)))
        (local.set $n
          (if (result i64) (i64.eqz (i64.and (local.get $n) (i64.const 1)))
            (then (i64.shr_u (local.get $n) (i64.const 1)))
            (else (i64.add (i64.mul (local.get $n) (i64.const 3)) (i64.const 1)))))
        (local.set $steps (i32.add (local.get $steps) (i32.const 1)))
        (br $next)))
    (local.get $steps))

  (func (export "choose") (param $which i32) (param $x i32) (result i32)
    (block $other
      (block $one
        (block $zero (br_table $zero $one $other (local.get $which)))
        (return (i32.mul (i32.const 6) (i32.const 7))))
      (return (call $gcd (local.get $x) (i32.const 12))))
    (i32.sub (i32.mul (local.get $x) (local.get $x)) (i32.mul (local.get $x) (local.get $x)))))
