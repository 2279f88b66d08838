//! What a form does. Each is done at most once, and only to what its page showed.

mod deciding;
mod failure;
mod form;
mod handing_over;
mod steering;

use form::{Action, Form};

use crate::model::shared::{Receipt, Shared};
use crate::model::snapshot::Snapshot;
use crate::model::tools::{digest, lock};
use crate::problem::{Problem, Result};

/// Gives the address to go on to, at which the page says what was done.
pub(crate) fn act(shared: &Shared, run: &str, body: &[u8]) -> Result<String> {
    let (form, name) = (Form::read(body)?, digest((run, body)));
    let _acting = lock(&shared.acting);
    let receipt = match shared.receipt(&name) {
        Some(earlier) => earlier,
        None => {
            let receipt = carry_out(shared, &Snapshot::of(shared.runs.find(run)?, &shared.root)?, form)?;
            shared.keep_receipt(name.clone(), receipt.clone());
            receipt
        }
    };
    Ok(format!("{}{}said={name}", receipt.next, if receipt.next.contains('?') { '&' } else { '?' }))
}

fn carry_out(shared: &Shared, run: &Snapshot, Form { seen, action }: Form) -> Result<Receipt> {
    let check = |now: String| if now == seen { Ok(()) } else { Err(Problem::OutOfDate) };
    match action {
        Action::Add(new) => steering::add(run, new),
        Action::Run(control) => {
            check(run.seen_run())?;
            steering::control(shared, run, control)
        }
        Action::Queue(id, change) => {
            let item = run.item(&id)?;
            check(run.seen_item(item))?;
            steering::change_queue(run, item, change)
        }
        Action::Answer(number, text) => {
            check(run.seen_question(run.question(number).ok_or(Problem::OutOfDate)?))?;
            steering::answer(run, number, text)
        }
        Action::Decline(number) => {
            let question = run.question(number).ok_or(Problem::OutOfDate)?;
            check(run.seen_question(question))?;
            steering::decline(run, question)
        }
        Action::Review(id, decision) => {
            let item = run.item(&id)?;
            check(run.seen_item(item))?;
            if decision.takes_work_out() && shared.tasks.is_handing_over(&run.place.key, &id) {
                return Err(Problem::Refused(format!("item {id} is being handed over; stop that under Finish first")));
            }
            shared.tasks.forget_success(&run.place.key);
            deciding::decide(run, item, decision)
        }
        Action::AcceptRest => {
            check(run.seen_items(&run.the_rest()))?;
            deciding::accept_the_rest(run)
        }
        Action::Land(wishes) => {
            check(run.seen_choice())?;
            handing_over::land(shared, run, wishes)
        }
        Action::Propose(wishes) => {
            check(run.seen_choice())?;
            handing_over::propose(shared, run, wishes)
        }
        Action::Send => handing_over::send(shared, run, &seen),
        Action::Stop => {
            shared.tasks.stop(&run.place.key);
            Ok(Receipt { said: String::new(), next: run.links.finish() })
        }
    }
}
