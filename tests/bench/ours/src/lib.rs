//! Our side of the benchmarks that run inside one process. Each case checks that its work was done.

mod analyses;
mod growth;
mod ir;
mod passes;
mod round;
mod writing;

pub use round::Round;

/// The case that the arguments `CASE SIZE ROUNDS` name, and the number of rounds.
pub fn from_arguments() -> (Round, usize) {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [case, size, rounds] = &arguments[..] else { panic!("the arguments are CASE SIZE ROUNDS") };
    let number = |text: &str| text.parse::<usize>().expect("SIZE and ROUNDS are numbers");
    let find = [passes::case, writing::case, analyses::case, growth::case];
    let round = find.iter().find_map(|find| find(case, number(size)));
    (round.unwrap_or_else(|| panic!("there is no case `{case}`")), number(rounds))
}
