//! What the engine adds to a night, each figure beside a yardstick from the same run.
//!
//! `cargo bench -p autoloop-tests` prints a Markdown table; words after `--` pick rows.
#![cfg_attr(not(unix), allow(dead_code))]

#[cfg(unix)]
mod board;
#[cfg(unix)]
mod gate_runs;
#[cfg(unix)]
mod growth;
#[cfg(unix)]
mod iterations;
#[cfg(unix)]
mod lanes;
#[cfg(unix)]
mod measure;
#[cfg(unix)]
mod report;
#[cfg(unix)]
mod resources;

type Row = (&'static str, fn() -> String);

#[cfg(unix)]
const ROWS: &[Row] = &[
    ("time per iteration, 100 files", || iterations::against_shell(100, 60, measure::FULL_ACCESS)),
    ("what the sandbox adds to a process", iterations::sandbox),
    ("time per iteration, 20,000 files", || iterations::against_shell(20_000, 12, measure::FULL_ACCESS)),
    ("runs of the gate for each landed item", gate_runs::for_each_item),
    ("busy lanes: 8 lanes, 32 items, a gate of 0.2 s", || lanes::share_at_work(8, 32, 0.2, &[])),
    ("busy lanes: 8 lanes, 32 items, a gate of 1.8 s, --no-proof", || {
        lanes::share_at_work(8, 32, 1.8, &["--no-proof"])
    }),
    ("busy lanes: 8 lanes, 200 items, a gate of 0.2 s", || lanes::share_at_work(8, 200, 0.2, &[])),
    ("busy lanes: 16 lanes, 64 items, a gate of 0.2 s", || lanes::share_at_work(16, 64, 0.2, &[])),
    ("growth: a change of 5,000 lines in 120 files", growth::large_change),
    ("growth: a chain of 1,000 items against one of 100", growth::long_chain_against_short),
    ("lanes: the engine while 16 agents sleep, 100 files", || lanes::at_rest(100)),
    ("lanes: the engine while 16 agents sleep, 20,000 files", || lanes::at_rest(20_000)),
    ("the HTML report of 200 items and 50,000 changed lines", report::large_page),
    ("the board on that run", board::large_run),
    ("a run with four lanes, watched on the board", board::watched_run),
    ("peak memory", || resources::memory("true", 3)),
    ("peak memory, 1,000 iterations", || resources::memory("true", 1000)),
    ("peak memory, 300 MB of output on one line", || resources::memory("head -c 300000000 /dev/zero", 3)),
    ("peak memory, a new file of 300 MB", || resources::memory("head -c 300000000 /dev/zero > huge", 3)),
];
#[cfg(not(unix))]
const ROWS: &[Row] = &[];

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    println!("| measure | result |\n| --- | --- |");
    for (name, measure) in ROWS {
        if wanted.is_empty() || wanted.iter().any(|word| name.contains(word)) {
            println!("| {name} | {} |", measure());
        }
    }
}
