//! Conversions to and from half precision, in integer instructions.

use cranelift_codegen::cursor::FuncCursor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32, I16, I32, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Type, Value};

pub(super) const SIGN: i64 = 0x8000;
pub(super) const MAGNITUDE: i64 = 0x7fff;

/// An IEEE 754 binary format.
#[derive(Clone, Copy)]
struct Format {
    fraction_bits: i64,
    bias: i64,
}

const HALF: Format = Format { fraction_bits: 10, bias: 15 };
const SINGLE: Format = Format { fraction_bits: 23, bias: 127 };
const DOUBLE: Format = Format { fraction_bits: 52, bias: 1023 };

/// The exponents of the smallest subnormal `f16`, the smallest normal one, and the first that is too large.
const TINIEST: i64 = -24;
const SMALLEST_NORMAL: i64 = -14;
const OVERFLOW: i64 = 16;

impl Format {
    /// The bits of two to the power of `exponent`.
    const fn power_of_two(self, exponent: i64) -> i64 {
        (self.bias + exponent) << self.fraction_bits
    }

    const fn infinity(self) -> i64 {
        self.power_of_two(self.bias + 1)
    }

    const fn quiet_nan(self) -> i64 {
        self.infinity() | 1 << (self.fraction_bits - 1)
    }
}

pub(super) fn to_bits(at: &mut FuncCursor<'_>, ty: Type, float: Value) -> Value {
    at.ins().bitcast(ty, MemFlagsData::new(), float)
}

/// The bits of the `f32` that equals `half`. A NaN keeps its payload and becomes quiet.
pub(super) fn widen(at: &mut FuncCursor<'_>, half: Value) -> Value {
    let bits = to_bits(at, I16, half);
    let bits = at.ins().uextend(I32, bits);
    let magnitude = at.ins().band_imm_u(bits, MAGNITUDE);
    let aligned = at.ins().ishl_imm_u(magnitude, SINGLE.fraction_bits - HALF.fraction_bits);

    let normal = at.ins().iadd_imm_s(aligned, SINGLE.power_of_two(-HALF.bias));
    let infinity = at.ins().bor_imm_u(aligned, SINGLE.infinity());
    let nan = at.ins().bor_imm_u(aligned, SINGLE.quiet_nan());
    // A subnormal's bits count units of the smallest one.
    let units = at.ins().fcvt_from_sint(F32, magnitude);
    let unit = constant(at, F32, I32, SINGLE.power_of_two(TINIEST));
    let subnormal = at.ins().fmul(units, unit);
    let subnormal = to_bits(at, I32, subnormal);

    let ranges = [
        (HALF.power_of_two(SMALLEST_NORMAL), normal),
        (HALF.infinity(), infinity),
        (HALF.infinity() + 1, nan),
    ];
    let result = by_range(at, magnitude, subnormal, ranges);
    let sign = at.ins().band_imm_u(bits, SIGN);
    let sign = at.ins().ishl_imm_u(sign, 16);
    at.ins().bor(result, sign)
}

/// The bits of the `f16` nearest to `wide`, an `f32` or an `f64`, with ties to even. An `f64` is rounded
/// directly: on its way through `f32` it could land on a tie and then go the wrong way.
pub(super) fn narrow(at: &mut FuncCursor<'_>, wide: Value) -> Value {
    let float = at.func.dfg.value_type(wide);
    let (format, int) = if float == F32 { (SINGLE, I32) } else { (DOUBLE, I64) };
    let dropped = format.fraction_bits - HALF.fraction_bits;
    let bits = to_bits(at, int, wide);
    let magnitude = at.ins().band_imm_u(bits, i64::MAX >> (64 - int.bits()));
    let kept = at.ins().ushr_imm_u(magnitude, dropped);

    // Adding just under half a unit, and one more if the kept part is odd, carries exactly when it should.
    // A carry out of the fraction raises the exponent, up to infinity.
    let odd = at.ins().band_imm_u(kept, 1);
    let normal = at.ins().iadd_imm_s(magnitude, (1 << (dropped - 1)) - 1 - format.power_of_two(-HALF.bias));
    let normal = at.ins().iadd(normal, odd);
    let normal = at.ins().ushr_imm_u(normal, dropped);

    // Beside a number whose last place is the smallest subnormal, the processor's addition does the rounding.
    let anchor_bits = format.power_of_two(TINIEST + format.fraction_bits);
    let anchor = constant(at, float, int, anchor_bits);
    let absolute = at.ins().bitcast(float, MemFlagsData::new(), magnitude);
    let sum = at.ins().fadd(absolute, anchor);
    let sum = to_bits(at, int, sum);
    let subnormal = at.ins().iadd_imm_s(sum, -anchor_bits);

    let infinity = at.ins().iconst(int, HALF.infinity());
    let payload = at.ins().band_imm_u(kept, (1 << HALF.fraction_bits) - 1);
    let nan = at.ins().bor_imm_u(payload, HALF.quiet_nan());

    let ranges = [
        (format.power_of_two(SMALLEST_NORMAL), normal),
        (format.power_of_two(OVERFLOW), infinity),
        (format.infinity() + 1, nan),
    ];
    let result = by_range(at, magnitude, subnormal, ranges);
    let sign = at.ins().ushr_imm_u(bits, i64::from(int.bits()) - 16);
    let sign = at.ins().band_imm_u(sign, SIGN);
    let result = at.ins().bor(result, sign);
    at.ins().ireduce(I16, result)
}

fn constant(at: &mut FuncCursor<'_>, float: Type, int: Type, bits: i64) -> Value {
    let bits = at.ins().iconst(int, bits);
    at.ins().bitcast(float, MemFlagsData::new(), bits)
}

/// The value of the last range that starts at or below `magnitude`, or `lowest` if none does.
fn by_range(at: &mut FuncCursor<'_>, magnitude: Value, lowest: Value, ranges: [(i64, Value); 3]) -> Value {
    ranges.into_iter().fold(lowest, |below, (start, value)| {
        let reached = at.ins().icmp_imm_u(IntCC::UnsignedGreaterThanOrEqual, magnitude, start);
        at.ins().select(reached, value, below)
    })
}
