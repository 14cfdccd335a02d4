//! Half precision, against the `half` crate.

use std::cmp::Ordering;

use fastrand::Rng;
use half::f16;
use pipeline_cranelift::cranelift_codegen::data_value::DataValue;
use pipeline_cranelift::cranelift_codegen::ir::immediates::{Ieee16, Ieee32, Ieee64};

use crate::support::{ARCHITECTURES, body, compile, try_compile};

/// `%f`, which applies one instruction to its parameters.
fn function(instruction: &str, parameters: &[&str], result: &str) -> String {
    let names: Vec<String> = (0..parameters.len()).map(|index| format!("v{index}")).collect();
    let typed: Vec<String> = names.iter().zip(parameters).map(|(name, ty)| format!("{name}: {ty}")).collect();
    let (parameters, typed, names) = (parameters.join(", "), typed.join(", "), names.join(", "));
    format!(
        "function %f({parameters}) -> {result} {{\nblock0({typed}):\nv9 = {instruction} {names}\nreturn v9\n}}"
    )
}

/// The first case on which the instruction, whose types are those of the values, is not as expected.
fn mismatch(
    instruction: &str,
    cases: impl IntoIterator<Item = (Vec<DataValue>, DataValue)>,
) -> Option<String> {
    let (arguments, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let types: Vec<String> = arguments[0].iter().map(|argument| argument.ty().to_string()).collect();
    let types: Vec<&str> = types.iter().map(String::as_str).collect();
    let (module, target) = compile(&function(instruction, &types, &expected[0].ty().to_string()), "O2");
    let results = module.call(&target, "f", &arguments).unwrap();
    assert_eq!(results.len(), expected.len());
    arguments.iter().zip(expected).zip(results).find_map(|((arguments, expected), result)| {
        let result = result.unwrap().remove(0);
        let agree = result.bitwise_eq(&expected) || (is_nan(&result) && is_nan(&expected));
        (!agree).then(|| format!("{instruction} {arguments:x?} gave {result}, not {expected}"))
    })
}

#[track_caller]
fn check(instruction: &str, cases: impl IntoIterator<Item = (Vec<DataValue>, DataValue)>) {
    assert_eq!(mismatch(instruction, cases), None);
}

fn is_nan(value: &DataValue) -> bool {
    match value {
        DataValue::F16(x) => f16::from_bits(x.bits()).is_nan(),
        DataValue::F32(x) => x.is_nan(),
        DataValue::F64(x) => x.is_nan(),
        _ => false,
    }
}

fn half(x: f16) -> DataValue {
    DataValue::F16(Ieee16::with_bits(x.to_bits()))
}

fn single(x: f32) -> DataValue {
    DataValue::F32(Ieee32::with_float(x))
}

fn double(x: f64) -> DataValue {
    DataValue::F64(Ieee64::with_float(x))
}

fn all() -> impl Iterator<Item = f16> {
    (0..=u16::MAX).map(f16::from_bits)
}

/// Any value, but often one at an edge of the format.
fn any(rng: &mut Rng) -> f16 {
    const EDGES: [u16; 9] = [0, 1, 0x3ff, 0x400, 0x3c00, 0x7bff, 0x7c00, 0x7c01, 0x7e00];
    let bits = rng.u16(..);
    f16::from_bits(if rng.u8(..8) == 0 { EDGES[rng.usize(..EDGES.len())] | bits & 0x8000 } else { bits })
}

/// Each finite value, the one after it, and the number halfway between them.
fn ties() -> impl Iterator<Item = (f16, f64, f16)> {
    all().filter(|x| x.is_finite()).map(|low| {
        let high = f16::from_bits(low.to_bits() + 1);
        (low, (low.to_f64() + high.to_f64().clamp(-65536.0, 65536.0)) / 2.0, high)
    })
}

#[test]
fn every_value_converts_there_and_back() {
    check("fpromote.f32", all().map(|x| (vec![half(x)], single(x.to_f32()))));
    check("fpromote.f64", all().map(|x| (vec![half(x)], double(x.to_f64()))));
    check("fdemote.f16", all().map(|x| (vec![single(x.to_f32())], half(x))));
    check("fdemote.f16", all().map(|x| (vec![double(x.to_f64())], half(x))));
}

#[test]
fn singles_round_to_nearest_even() {
    let mut rng = Rng::with_seed(1);
    let around_ties =
        ties().map(|(_, tie, _)| tie as f32).flat_map(|tie| [tie.next_down(), tie, tie.next_up()]);
    let values = around_ties.chain((0..50_000).map(|_| f32::from_bits(rng.u32(..))));
    check("fdemote.f16", values.map(|x| (vec![single(x)], half(f16::from_f32(x)))));
}

/// `half` drops the low bits of an `f64` before it rounds, so beside a tie the reference is the definition.
#[test]
fn doubles_round_once() {
    let beside = |tie: f64, step: i64| f64::from_bits(tie.to_bits().wrapping_add_signed(step));
    let around_ties = ties().flat_map(|(low, tie, high)| {
        [(beside(tie, -1), low), (tie, f16::from_f64(tie)), (beside(tie, 1), high)]
    });
    let extremes =
        [f64::MAX, f64::MIN, f64::MIN_POSITIVE, -5e-324, 1e-30, 1e30].map(|x| (x, f16::from_f64(x)));
    check("fdemote.f16", around_ties.chain(extremes).map(|(x, nearest)| (vec![double(x)], half(nearest))));
}

#[test]
fn a_million_operations_agree() {
    type Operation = fn(f16, f16) -> f16;
    let operations: [(&str, Operation); 4] =
        [("fadd", |x, y| x + y), ("fsub", |x, y| x - y), ("fmul", |x, y| x * y), ("fdiv", |x, y| x / y)];
    let mut rng = Rng::with_seed(2);
    for (name, operation) in operations {
        let pairs = (0..250_000).map(|_| (any(&mut rng), any(&mut rng)));
        check(name, pairs.map(|(x, y)| (vec![half(x), half(y)], half(operation(x, y)))));
    }
}

#[test]
fn comparisons_agree() {
    let mut rng = Rng::with_seed(3);
    let pairs: Vec<(f16, f16)> = (0..5_000).map(|_| (any(&mut rng), any(&mut rng))).collect();
    // Whether each holds for less, equal, greater and unordered.
    let conditions = "eq:0100 ne:1011 lt:1000 le:1100 gt:0010 ge:0110 ord:1110 uno:0001 \
                      one:1010 ueq:0101 ult:1001 ule:1101 ugt:0011 uge:0111";
    for (name, table) in conditions.split(' ').filter_map(|condition| condition.split_once(':')) {
        let orders = [Some(Ordering::Less), Some(Ordering::Equal), Some(Ordering::Greater), None];
        let holds = |x: f16, y| {
            orders.iter().zip(table.chars()).any(|(&order, bit)| bit == '1' && x.partial_cmp(&y) == order)
        };
        check(
            &format!("fcmp {name}"),
            pairs.iter().map(|&(x, y)| (vec![half(x), half(y)], DataValue::I8(holds(x, y).into()))),
        );
    }
    type Compare = fn(&f16, &f16) -> Ordering;
    let by_order = |x: f16, y: f16, pick: fn(f16, f16, Compare) -> f16| {
        (
            vec![half(x), half(y)],
            half(if x.is_nan() || y.is_nan() { f16::NAN } else { pick(x, y, f16::total_cmp) }),
        )
    };
    check("fmin", pairs.iter().map(|&(x, y)| by_order(x, y, std::cmp::min_by)));
    check("fmax", pairs.iter().map(|&(x, y)| by_order(x, y, std::cmp::max_by)));
    check("fcopysign", pairs.iter().map(|&(x, y)| (vec![half(x), half(y)], half(x.copysign(y)))));
}

#[test]
fn unary_operations_agree_on_every_value() {
    type Operation = fn(f32) -> f32;
    let operations: [(&str, Operation); 7] = [
        ("sqrt", f32::sqrt),
        ("ceil", f32::ceil),
        ("floor", f32::floor),
        ("trunc", f32::trunc),
        ("nearest", f32::round_ties_even),
        ("fabs", f32::abs),
        ("fneg", |x| -x),
    ];
    for (name, operation) in operations {
        check(name, all().map(|x| (vec![half(x)], half(f16::from_f32(operation(x.to_f32()))))));
    }
}

#[test]
fn fma_rounds_once() {
    // Every finite value is a whole number of 2^-24, so 128-bit integers give the exact result.
    let units = |x: f64| (x * 2_f64.powi(24)) as i128;
    let limits: Vec<i128> = ties().take(0x7c00).map(|(_, tie, _)| units(tie * 2.0) << 23).collect();
    let exact = |[x, y, z]: [f16; 3]| {
        let sum = units(x.into()) * units(y.into()) + (units(z.into()) << 24);
        let bits = limits.binary_search(&sum.abs()).map_or_else(|above| above, |tie| tie + tie % 2);
        (sum != 0).then(|| f16::from_bits(bits as u16 | u16::from(sum < 0) << 15))
    };
    let mut rng = Rng::with_seed(4);
    // The product is a tie, and the addend too small for an `f32` to keep.
    let tie_breaker = [0x4200, 0x5c03, 0x0001].map(f16::from_bits);
    let triples = (0..100_000).map(|_| [(); 3].map(|()| any(&mut rng))).chain([tie_breaker]);
    let finite = triples.filter(|triple| triple.iter().all(|x| x.is_finite()));
    check("fma", finite.filter_map(|triple| Some((triple.map(half).to_vec(), half(exact(triple)?)))));
}

#[test]
fn integers_convert() {
    let integers = || (-66_000..66_000).step_by(3).chain([i32::MIN, i32::MAX, (1 << 24) + 1]);
    check("fcvt_from_sint.f16", integers().map(|n| (vec![DataValue::I32(n)], half(f16::from_f32(n as f32)))));
    check(
        "fcvt_from_uint.f16",
        integers().map(i64::from).map(|n| (vec![DataValue::I64(n)], half(f16::from_f32(n as u64 as f32)))),
    );
    check("fcvt_to_sint_sat.i32", all().map(|x| (vec![half(x)], DataValue::I32(x.to_f32() as i32))));
    check("fcvt_to_uint_sat.i64", all().map(|x| (vec![half(x)], DataValue::I64(x.to_f32() as u64 as i64))));
    check(
        "fcvt_to_sint.i64",
        all().filter(|x| x.is_finite()).map(|x| (vec![half(x)], DataValue::I64(x.to_f32() as i64))),
    );
}

#[test]
fn the_comparison_notices_a_wrong_last_bit() {
    let one = || half(f16::ONE);
    assert!(mismatch("fmul", [(vec![one(), one()], half(f16::ONE + f16::EPSILON))]).is_some());
    assert!(mismatch("fmul", [(vec![one(), one()], half(f16::NAN))]).is_some());
}

fn every_operation() -> Vec<String> {
    let groups: [(&str, &[&str], &str); 11] = [
        ("sqrt,ceil,floor,trunc,nearest,fabs,fneg", &["f16"], "f16"),
        ("fadd,fsub,fmul,fdiv,fmin,fmax,fcopysign", &["f16"; 2], "f16"),
        ("fma", &["f16"; 3], "f16"),
        ("fcmp lt,fcmp eq,fcmp uno", &["f16"; 2], "i8"),
        ("fpromote.f32", &["f16"], "f32"),
        ("fpromote.f64", &["f16"], "f64"),
        ("fdemote.f16", &["f32"], "f16"),
        ("fdemote.f16", &["f64"], "f16"),
        ("fcvt_from_sint.f16,fcvt_from_uint.f16", &["i32"], "f16"),
        ("fcvt_from_sint.f16,fcvt_from_uint.f16", &["i64"], "f16"),
        ("fcvt_to_sint.i32,fcvt_to_uint.i32,fcvt_to_sint_sat.i32,fcvt_to_uint_sat.i32", &["f16"], "i32"),
    ];
    groups
        .iter()
        .flat_map(|(names, parameters, result)| {
            names.split(',').map(|name| function(name, parameters, result))
        })
        .collect()
}

#[test]
fn every_operation_compiles_for_every_target() {
    let mut failures = Vec::new();
    for triple in ARCHITECTURES.into_iter().chain([
        "aarch64 has_fp16",
        "riscv64 has_zfhmin",
        "riscv64 has_zfh",
        "riscv64 has_zfh has_zfa",
    ]) {
        for text in every_operation() {
            for level in ["O0", "O2"] {
                failures.extend(
                    try_compile(&text, Some(triple), level)
                        .err()
                        .map(|error| format!("{triple}: {error}\n{text}")),
                );
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn zfh_keeps_the_arithmetic() {
    let text = function("fadd", &["f16"; 2], "f16");
    let compiled = |header: &str| try_compile(&format!("{header}\n{text}"), Some("riscv64"), "O2").unwrap().0;
    let native = compiled("target riscv64 has_zfh");
    assert!(body(&native, "f").contains("= fadd v0, v1") && !body(&native, "f").contains("bitcast"));
    // fadd.h fa0, fa0, fa1, rne
    assert_eq!(native.functions()[0].code().unwrap().code_buffer()[..4], 0x04b5_0553_u32.to_le_bytes());
    assert!(body(&compiled("target riscv64"), "f").contains("bitcast.f32"));
}

#[test]
fn the_optimizer_sees_half_precision_as_written() {
    let text = "function %f() -> f16 {\nblock0:\nv0 = f16const 0x1.8p0\nv1 = fneg v0\nreturn v1\n}";
    let folded = body(&compile(text, "O1").0, "f");
    assert!(folded.contains("f16const -0x1.800p0") && !folded.contains("bitcast"), "{folded}");
}
