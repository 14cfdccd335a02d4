pub use moved::main;
