//! Prints the CPU nanoseconds of a case's best round.

fn main() {
    let (mut round, rounds) = bench_ours::from_arguments();
    println!("{}", (0..rounds).map(|_| round()).min().unwrap_or_default().as_nanos());
}
