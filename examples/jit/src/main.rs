//! `formula-jit 'x x *' '12 x /'` prints each formula's values from -2 to 3.

use formula_jit::{Error, Jit};
use pipeline_llvm::OptLevel;

fn main() -> Result<(), Error> {
    let jit = Jit::new(OptLevel::O2, true)?;
    for text in std::env::args().skip(1) {
        let formula = jit.compile(&text)?;
        println!("{text}: {:?}", (-2..=3).map(|x| formula.at(x)).collect::<Vec<_>>());
    }
    Ok(())
}
