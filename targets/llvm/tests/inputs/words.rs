//! Iterators, a trait object, drops and unwinding, for `rustc` to make IR of.

pub fn longest(text: &str, keep: &dyn Fn(usize) -> bool) -> Option<Box<[u8]>> {
    let words = text.as_bytes().split(|&byte| byte == b' ').filter(|word| keep(word.len()));
    words.max_by_key(|word| word.len()).map(Box::from)
}

pub fn dot(left: &[i32], right: &[i32]) -> i32 {
    (0..left.len()).map(|at| left[at].wrapping_mul(right[at])).fold(0, i32::wrapping_add)
}
