//! A host that the restricted network refused, and that cost an item: the question, and what a yes allows.

use super::assent;
use crate::data::hosts::HostRule;
use crate::data::need::Need;
use crate::data::request::{Addressee, Request};
use crate::data::state::{BlockCause, Item, State};
use crate::policy::judge::attempt::Proposal;
use crate::policy::judge::ruling::{FaultKind, Ruling};
use crate::policy::judge::trial::Trial;

const OPENING: &str = "May the sandbox reach ";
const CLOSING: &str = "? The restricted network refused that, and work was blocked. \
    A plain yes allows it for this repository, and opens that work again.";
/// More would not be read before the yes.
const MOST_HOSTS: usize = 5;

/// Notes the hosts that may be why an attempt came to nothing.
pub(super) fn note(item: &mut Item, proposal: &Proposal, trial: &Trial, ruling: &Ruling) {
    let has_given_up = match ruling {
        Ruling::Strike(fault) => fault.kind != FaultKind::Work,
        Ruling::Blocked(BlockCause::Agent | BlockCause::Decision) => true,
        Ruling::Done | Ruling::Progress => return item.record.refused_hosts.clear(),
        _ => return,
    };
    let commands = [&trial.setup, &trial.facts.gate, &trial.facts.check].into_iter().flatten();
    let needs = commands.filter_map(|run| run.obstacle.as_ref()).flat_map(|obstacle| obstacle.needs());
    let of_commands = needs.filter_map(|need| if let Need::Host(host) = need { Some(host) } else { None });

    // Agents also ask for updates and price lists, so the hosts that one names are the ones that it missed.
    let words = format!("{:?} {}", proposal.report, proposal.last_words);
    let is_named = |host: &&String| words.contains(host.rsplit_once(':').map_or(host.as_str(), |(name, _)| name));
    let mut of_agent: Vec<_> = proposal.refused_hosts.iter().filter(is_named).collect();
    if of_agent.is_empty() && has_given_up && *ruling != Ruling::Blocked(BlockCause::Decision) {
        of_agent.extend(&proposal.refused_hosts);
    }
    let hosts = &mut item.record.refused_hosts;
    for host in of_commands.chain(of_agent).filter(|host| host.parse::<HostRule>().is_ok()) {
        if hosts.len() < MOST_HOSTS && !hosts.contains(host) {
            hosts.push(host.clone());
        }
    }
}

/// The question of an item that has just been blocked, if it was refused any host.
pub(super) fn question(item: &mut Item) -> Option<String> {
    let hosts = std::mem::take(&mut item.record.refused_hosts);
    (!hosts.is_empty()).then(|| format!("{OPENING}{}{CLOSING}", hosts.join(" and ")))
}

/// They are read from the words that the user saw, since the rest of the state may come from another machine.
fn asked_for(question: &str) -> Vec<String> {
    let listed = question.strip_prefix(OPENING).and_then(|rest| rest.strip_suffix(CLOSING));
    let hosts = listed.into_iter().flat_map(|listed| listed.split(" and "));
    hosts.filter(|host| host.parse::<HostRule>().is_ok()).map(str::to_owned).collect()
}

impl State {
    /// The hosts that a request allows, if it is a plain yes to a question about them and to nothing else.
    pub fn hosts_allowed_by(&self, request: &Request) -> Vec<String> {
        let Request::Answer { to, text } = request else { return Vec::new() };
        let is_meant = |number: usize, question: &str| match to {
            Addressee::Decision(meant) => number == *meant,
            Addressee::Item(id) => {
                self.item(id).is_some_and(|item| item.record.questions.iter().any(|it| it == question))
            }
        };
        let meant: Vec<_> = self.open_decisions().filter(|(number, it)| is_meant(*number, it.question())).collect();
        match meant[..] {
            [(_, decision)] if assent::read(text) == assent::Assent::Yes => asked_for(decision.question()),
            _ => Vec::new(),
        }
    }
}
