//! What a sleeping person is told, and how often.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use autoloop_core::alert::{Alert, AlertKind, WebhookFormat};
use autoloop_core::memory::Turn;
use autoloop_core::ports::{AgentEnd, Clock, Event, Observer, Outage};

use crate::{Night, broken, done};

#[derive(Clone, Default)]
struct Phone(Rc<RefCell<Vec<AlertKind>>>);

impl Observer for Phone {
    fn observe(&mut self, _: &Event) {}

    fn alert(&mut self, alert: &Alert) {
        self.0.borrow_mut().push(alert.event);
    }
}

#[test]
fn each_thing_worth_waking_for_is_told_once() {
    let night = Night::of(&["a", "b", "c"]);
    let limit = |minutes| {
        let reset = night.world.now().timestamp() + Duration::from_mins(minutes);
        Turn::ending(AgentEnd::Unavailable(Outage::new("limit", Some(reset))))
    };
    let asks = Turn::reporting(r#"{"outcome":"needs_decision","decisions":["Which?"]}"#);
    let turns = [limit(2), broken("a"), broken("a"), asks, limit(120), done("c")];
    let (night, phone) = (night.turns(turns), Phone::default());
    night.start().with_observer(phone.clone()).run().unwrap();
    night.world.engine().with_observer(phone.clone()).run().unwrap();
    assert_eq!(
        *phone.0.borrow(),
        [AlertKind::Blocked, AlertKind::Blocked, AlertKind::DecisionNeeded, AlertKind::LongWait, AlertKind::Ended]
    );
}

#[test]
fn a_restart_is_told() {
    let night = Night::of(&["a"]);
    let (world, mut deaths) = (night.world.clone(), 0..1);
    let night = night.agent(move |_| {
        deaths.next().inspect(|_| world.crash_at(0));
        done("a")
    });
    night.start().run().unwrap_err();
    let phone = Phone::default();
    night.world.engine().with_observer(phone.clone()).run().unwrap();
    assert_eq!(*phone.0.borrow(), [AlertKind::Restarted, AlertKind::Ended]);
}

#[test]
fn an_agents_words_mention_nobody_in_a_chat() {
    let alert = Alert::new(AlertKind::Blocked, Some("night"), "<!channel> @everyone");
    let body = |address| alert.body(WebhookFormat::of(address)).1;
    assert!(body("https://hooks.slack.com/services/x").contains("&lt;!channel&gt;"));
    assert!(body("https://discord.com/api/webhooks/x").contains(r#""allowed_mentions":{"parse":[]}"#));
    assert_eq!(body("https://ntfy.sh/x"), "autoloop: blocked (night)\n<!channel> @everyone");
}
