//! What the engine adds to a night, each figure beside a yardstick from the same run.
//!
//! `cargo bench -p autoloop-tests` prints a Markdown table; words after `--` pick rows.
#![cfg_attr(not(unix), allow(dead_code))]

#[cfg(unix)]
mod gate_runs;
#[cfg(unix)]
mod iterations;
#[cfg(unix)]
mod lanes;
#[cfg(unix)]
mod measure;
#[cfg(unix)]
mod proxy;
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
    ("time per iteration, 200,000 files", || iterations::against_shell(200_000, 6, measure::FULL_ACCESS)),
    ("iteration 1,000 against iteration 50", iterations::late_against_early),
    ("a queue of 10,000 items against one of 1,000", iterations::long_queue_against_short),
    ("runs of the gate for each landed item", || gate_runs::for_each_item(None)),
    ("runs of the gate for each landed item, with $EARLIER", || {
        let earlier = std::env::var("EARLIER").ok();
        earlier.map_or("set EARLIER to an earlier binary".to_owned(), |program| gate_runs::for_each_item(Some(program)))
    }),
    ("lanes: 32 items of 3 s each, against one lane", lanes::speed_up),
    ("lanes: the verifier between two changes, with a gate of a tenth of the agent's time", lanes::verifier_pauses),
    ("lanes: the engine while 16 agents sleep, 100 files", || lanes::at_rest(100)),
    ("lanes: the engine while 16 agents sleep, 20,000 files", || lanes::at_rest(20_000)),
    ("the HTML report of 200 items and 50,000 changed lines", report::large_page),
    ("a download of 200 MB through the proxy", proxy::download),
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
