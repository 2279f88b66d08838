//! The Stop hook: a red gate goes back to the agent in the same turn.

use std::io::IsTerminal;
use std::time::{Duration, SystemTime};

use autoloop_core::{project, text};
use autoloop_git::Checkout;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::local::store;
use crate::terminal;

const MOST_BLOCKS: u32 = 3;
const TIMEOUT: Duration = Duration::from_mins(10);
const OUTPUT_LINES: usize = 60;

#[derive(Default, Serialize, Deserialize)]
struct Memory {
    /// The gate, and when the checkout was last touched, at the last turn that was let through.
    settled: Option<(String, Option<SystemTime>)>,
    /// How often in a row this turn has been sent back.
    blocks: u32,
}

pub(super) fn stop(checkout: &Checkout, verify: Option<String>) -> Result<()> {
    let config = checkout.config()?.options;
    let guess = || project::guess(&autoloop_runner::DiskFiles::under(checkout.root().as_ref()), "").0.verify;
    let Some(gate) = verify.or(config.verify).or_else(guess).filter(|gate| !gate.trim().is_empty()) else {
        return Ok(());
    };
    let path = checkout.local_folder().join("stop.json");
    let mut memory: Memory = store::read(&path).unwrap_or_default();
    if memory.settled == Some((gate.clone(), checkout.last_touched()?)) {
        return Ok(());
    }
    let event: Value = Some(std::io::stdin())
        .filter(|input| !input.is_terminal())
        .and_then(|input| serde_json::from_reader(input).ok())
        .unwrap_or_default();
    if event["stop_hook_active"] != true {
        memory.blocks = 0;
    }
    let timeout = config.gate_timeout.map_or(TIMEOUT, |timeout| timeout.get().min(TIMEOUT));
    let run = autoloop_runner::measure_unfenced(&gate, checkout.root().as_ref(), timeout)
        .map_err(|error| Error::Refused(format!("the gate could not be started: {error}")))?;
    let seen = format!("The gate `{}` {}", text::one_line(&gate, 200), run.result());
    if !run.passed() && memory.blocks < MOST_BLOCKS {
        (memory.blocks, memory.settled) = (memory.blocks + 1, None);
        let output = text::last_lines(&run.output, OUTPUT_LINES);
        let reason =
            format!("{seen}. Mend the cause before you stop, and do not weaken a test. Its output ended:\n{output}");
        store::write(&path, &json!(memory).to_string())?;
        terminal::print(&json!({"decision": "block", "reason": reason}).to_string());
        return Ok(());
    }
    if !run.passed() {
        terminal::print(
            &json!({"systemMessage": format!("{seen}, after {MOST_BLOCKS} tries to mend it.")}).to_string(),
        );
    }
    memory.settled = Some((gate, checkout.last_touched()?));
    store::write(&path, &json!(memory).to_string())
}
