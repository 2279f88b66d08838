//! What the engine adds to a night, as a ratio to a shell loop measured in the same run.
//!
//! `cargo bench -p autoloop-tests` prints a Markdown table; words after `--` pick rows.

#[cfg(unix)]
mod rows;

fn main() {
    #[cfg(unix)]
    rows::print();
}
