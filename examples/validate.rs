//! Checks the STATE.json on standard input and lists its queue. It needs only `autoloop-core`.

use autoloop_core::Input;
use autoloop_core::state::{self, State, Strictness};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let json = Input::read(std::io::stdin())?.text;
    if let Some(problem) = state::validate(&json, Strictness::Strict).first() {
        return Err(problem.to_string().into());
    }
    for item in State::from_json(&json)?.queue {
        println!("{}: {}", item.id, item.status);
    }
    Ok(())
}
