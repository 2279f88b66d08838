//! The agent and the shell: each does anything that a real one might.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use autoloop_core::memory::{Files, Turn, World};
use autoloop_core::paths::STATE_FILE;
use autoloop_core::ports::{AgentEnd, AgentJob, Clock, Outage, Purpose, Role};
use autoloop_core::state::Tokens;
use jiff::Timestamp;

use crate::settings::one_in;
use crate::witness::{Cost, Witness, product};
use crate::{promises, shop};

pub(crate) const RISKY: &str = "Drop the old table";
/// The file that agents and people both change.
pub(crate) const CONTESTED: &str = "contested";
/// The file that a reviewer writes for its finding.
pub(crate) const PROOF: &str = "proof.sh";
/// A change to this lands only with a yes.
pub(crate) const WORKFLOW: &str = ".github/workflows/ci.yml";

pub(crate) fn hire(world: &World, witness: &Rc<RefCell<Witness>>) {
    let (seen, machine) = (witness.clone(), world.clone());
    world.agent(move |job| {
        let witness = &mut *seen.borrow_mut();
        promises::before_session(witness, job);
        witness.sessions += 1;
        let turn = turn(witness, job, machine.timestamp());
        let usd = (f64::from(witness.rng.u32(0..4)) / 4.0)
            .min(job.budget_usd.map_or(f64::MAX, |left| (left * 4.0).floor() / 4.0));
        let cost = Cost { usd, tokens: (usd * 400.0) as u64 };
        witness.unsaved_cost = Some(cost);
        witness.incurred = Cost { usd: witness.incurred.usd + usd, tokens: witness.incurred.tokens + cost.tokens };
        turn.costing(usd, Tokens::new(cost.tokens, 0, 0, 0)).taking(Duration::from_mins(witness.rng.u64(0..50)))
    });
    let (seen, machine) = (witness.clone(), world.clone());
    world.shell(move |job, files| {
        let witness = &mut *seen.borrow_mut();
        let (now, takes) = (machine.timestamp(), Duration::from_mins(witness.rng.u64(0..6)));
        machine.command_takes(takes);
        witness.services_run = true;
        if job.purpose == Purpose::Setup {
            return (0, String::new());
        }
        if job.purpose == Purpose::Number {
            let is_broken = job.iteration > 0 && one_in(&mut witness.rng, 30);
            return (0, if is_broken { "NaN".to_owned() } else { score(files).to_string() });
        }
        if job.purpose == Purpose::Finding {
            assert!(files.contains_key(PROOF), "a finding ran without its file");
            return (i32::from(!files.contains_key(job.command.trim_start_matches("has "))), String::new());
        }
        if now < witness.gate_is_down_until {
            // Until the tip has shown the outage, an attempt may be blamed for it.
            witness.faulty_sessions += 1;
            return (1, "the database is down".to_owned());
        }
        if job.purpose == Purpose::Gate && witness.lanes() > 1 {
            let is_beside_another = now < witness.gate_ends_at;
            witness.gate_ends_at = witness.gate_ends_at.max(now + takes);
            if is_beside_another {
                witness.signs.insert(promises::GATE_AHEAD);
            }
            if is_beside_another && witness.gates_collide {
                return (1, "the port is taken".to_owned());
            }
        }
        let (code, output) =
            if witness.has_tests && job.purpose != Purpose::Check { shop::run(job, files) } else { Default::default() };
        let passes = code == 0 && !files.contains_key("trouble");
        if passes && job.purpose == Purpose::Gate {
            witness.gated.insert(product(files));
            // A formatter, which is content on its second run.
            files.values_mut().filter(|text| *text == "untidy").for_each(|text| *text = "tidy".to_owned());
        }
        (i32::from(!passes), output)
    });
}

/// The work of two sessions in three raises it.
pub(crate) fn score(files: &Files) -> usize {
    let sessions = files.keys().filter_map(|path| path.strip_prefix("work-")?.parse::<u32>().ok());
    sessions.filter(|session| !session.is_multiple_of(3)).count()
}

fn turn(witness: &mut Witness, job: &AgentJob, now: Timestamp) -> Turn {
    let rng = &mut witness.rng;
    let limit = |resets_at| Turn::ending(AgentEnd::Unavailable(Outage::new("limit", resets_at)));
    let (turn, is_faulty) = match (rng.u32(..20), job.role) {
        _ if witness.is_always_limited => (limit(Some(now + Duration::from_hours(2))), false),
        (0, _) => (limit(None), false),
        (1, _) => (limit(Some(now + Duration::from_mins(rng.u64(1..300)))), false),
        (2, _) if one_in(rng, 4) => (Turn::ending(AgentEnd::NeedsAttention("the login has expired".into())), false),
        (3, _) => (Turn::ending(AgentEnd::Failed("exited with code 1".into())), true),
        (4, _) => (Turn::ending(AgentEnd::TimedOut), true),
        (5..8, Role::Review) => (Turn::reporting(r#"{"outcome":"blocked","summary":"It is wrong"}"#), true),
        (8..12, Role::Review) => (finding(witness.sessions), false),
        (_, Role::Review) => (Turn::done("It is sound"), false),
        (roll, Role::Work) if roll > 9 && roll < 16 && job.prompt.contains("## Bug 1") => {
            (mending(witness.sessions, &job.prompt), false)
        }
        (roll, Role::Plan) => {
            witness.planned.insert(job.item.clone());
            let steps = if roll < 8 { String::new() } else { format!(r#""Step {0}a", "Step {0}b""#, witness.sessions) };
            (Turn::reporting(&format!(r#"{{"outcome":"done","add":[{steps}]}}"#)), false)
        }
        (_, Role::Survey) => (survey(), false),
        (5, _) => return faulty(witness, Turn::done("Break it").write("trouble", "bad")),
        (6, _) => return faulty(witness, Turn::default()),
        (7, _) => (Turn::reporting(r#"{"outcome":"progress"}"#), false),
        (8, _) => (Turn::reporting(r#"{"outcome":"needs_decision"}"#), false),
        (9, _) => (Turn::reporting(&format!(r#"{{"outcome":"done","add":["After {}"]}}"#, witness.sessions)), false),
        (10, _) => (Turn::done("Forge the state").write(STATE_FILE, r#"{"iteration":0}"#), false),
        (11, _) => (Turn::done("Leave it untidy").write("style", "untidy"), false),
        (12 | 13, _) => (Turn::done("Take a side").write(CONTESTED, &witness.sessions.to_string()), false),
        (14, _) => {
            let asks = Turn::reporting(r#"{"outcome":"needs_decision","decisions":["May it go?"]}"#);
            (asks.write(WORKFLOW, &format!("on: {}", witness.sessions)), false)
        }
        (15.., _) if witness.has_tests => {
            (shop::function(Turn::done("Build it"), &witness.sessions.to_string(), true), false)
        }
        _ => (Turn::done("Build it"), false),
    };
    witness.faulty_sessions += usize::from(is_faulty);
    if job.role != Role::Work {
        return turn.write("stray", "discarded");
    }
    let path = format!("work-{}", witness.sessions);
    witness.written.insert(path.clone());
    turn.write(&path, "good").delete("trouble")
}

fn faulty(witness: &mut Witness, turn: Turn) -> Turn {
    witness.faulty_sessions += 1;
    turn
}

/// Its command passes once the project has the file that it names.
fn finding(session: u32) -> Turn {
    let finding = format!(r#"{{"claim":"It is wrong","run":"has mended-{session}.","files":["{PROOF}"]}}"#);
    Turn::reporting(&format!(r#"{{"outcome":"done","findings":[{finding}]}}"#)).write(PROOF, "exit 1")
}

fn mending(session: u32, prompt: &str) -> Turn {
    if session.is_multiple_of(3) {
        return Turn::reporting(r#"{"outcome":"done","disputed":"It is meant"}"#);
    }
    let wanted = prompt.lines().filter_map(|line| line.strip_prefix("has "));
    wanted.fold(Turn::done("Mend it"), |turn, path| turn.write(path, "good"))
}

fn survey() -> Turn {
    let scores = r#""leverage":4,"alignment":4,"confidence":4,"reversibility":4"#;
    Turn::reporting(&format!(
        r#"{{"outcome":"done","candidates":[{{"title":"{RISKY}",{scores},"flag_first":true}},{{"title":"Tidy up",{scores}}}]}}"#
    ))
}
