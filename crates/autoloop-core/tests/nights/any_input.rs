//! Arbitrary tasks and lists.

use autoloop_core::import;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Night, done};

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_task_gives_a_plain_branch_name_and_reaches_the_agent(task in "\\PC{1,80}(\n\\PC{0,40})?") {
        prop_assume!(!task.trim().is_empty());
        let name = autoloop_core::branch_name(jiff::civil::date(2030, 1, 1), &task, |_| false);
        let topic = name.strip_prefix("autonomous/2030-01-01-").unwrap();
        prop_assert!(!topic.is_empty() && topic.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-'));
        let mut night = Night::of(&["task"]).agent(|_| done("a"));
        night.state.goal = Some(task.clone());
        prop_assert!(night.run().prompt(0).contains(task.trim_end_matches('\n')));
    }

    #[test]
    fn any_list_gives_unique_ids_or_an_error(text in r"([ \t]{0,3}([-*]|1\.|###)? ?(\[[ xX-]?\]|```|Task 1:)? ?(T1|1\.1|é)? ?\w{0,3}\r?\n){0,12}") {
        if let Ok(imported) = import::read(&text) {
            prop_assert!(!imported.state.queue.is_empty() && imported.state.check().is_ok());
        }
    }
}
