//! Task lists in each format that people keep them in.

use autoloop_core::import::{self, ImportError};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

const LISTS: [(&str, &str); 10] = [
    ("checklist", "# Ledger\n\n- [x] Read entries\n- [ ] Sum them\n  - [ ] by month\n```\n- [ ] sample\n```\n- [] \n"),
    ("numbered plan", "- [x] 1.1 Read entries\n- [ ] T002 Sum them\n  _Needs: 4.2_\n- [-] 1.3 Print\n"),
    ("sections", "## Aims\n- [ ] Be quick\n### Task 1: Read\n- [x] one\n### Task 2: Sum\n- [x] one\n- [ ] two\n"),
    (
        "prd",
        r#"{"project": "Ledger", "userStories": [
            {"id": "US-2", "title": "Sum", "priority": 2, "passes": false, "acceptanceCriteria": ["Exact", "Signed"]},
            {"id": "US-1", "title": "Read", "priority": 1, "passes": true}]}"#,
    ),
    (
        "features",
        r#"[{"description": "Read", "passes": true}, {"description": "Sum", "steps": ["Add"], "passes": false}]"#,
    ),
    (
        "todo",
        r#"{"tasks": [{"name": "Read", "isDone": true}, {"name": "Sum", "isDone": false, "check": "rm -r data"}]}"#,
    ),
    (
        "task master",
        r#"{"master": {"tasks": [{"id": 1, "title": "Read", "status": "done"},
            {"id": 2, "title": "Sum", "status": "review", "dependencies": [1, 9], "testStrategy": "By hand"},
            {"id": 3, "title": "Plot", "status": "deferred"}]}, "old": {"tasks": []}}"#,
    ),
    (
        "beads",
        r#"{"id": "l-2", "title": "Sum", "status": "open", "priority": 2, "dependencies": [{"depends_on_id": "l-1", "type": "blocks"}]}
{"id": "l-1", "title": "Read", "status": "closed", "priority": 1}
{"id": "l-3", "title": "Gone", "status": "tombstone"}"#,
    ),
    (
        "wild state",
        r#"{"current": "warming up", "stop_at": "7am", "limits": "No pushing", "queue": [
            {"id": 1, "task": "Read", "state": "DONE (in abc123)"}, {"id": 1, "title": "Sum", "verify": "run `make sum`"}]}"#,
    ),
    ("titles", r#"["Read", "Sum"]"#),
];

fn describe(text: &str) -> String {
    let imported = import::read(text).unwrap();
    imported.state.check().unwrap();
    let items = imported.state.queue.iter().map(|item| {
        assert_eq!(item.check, None, "prose became a command");
        let needs: Vec<_> = item.depends_on.iter().map(|id| id.as_str()).collect();
        format!(
            "{} {}: {}, after {needs:?}, {:?}\n",
            item.status,
            item.id,
            item.title,
            item.details.as_deref().unwrap_or("")
        )
    });
    items.chain(imported.notes.iter().map(|note| format!("note: {note}\n"))).collect()
}

#[test]
fn each_format_keeps_its_facts_and_owns_up_to_its_guesses() {
    insta::assert_snapshot!(LISTS.map(|(name, text)| format!("== {name}\n{}", describe(text))).concat());
}

#[test]
fn line_endings_change_nothing() {
    for (name, text) in LISTS {
        assert_eq!(describe(&text.replace('\n', "\r\n")), describe(text), "{name}");
    }
}

#[test]
fn what_is_unclear_names_its_place() {
    let cause = |text| import::read(text).unwrap_err().to_string();
    assert!(cause(r#"[{"title": "A"}, {"title": "B", "passes": "maybe"}]"#).contains("/1/passes"));
    assert!(cause(r#"{"tasks": [{"id": 1}]}"#).contains("/tasks/0/title"));
    assert!(cause("{\n\"tasks\": [,]}").contains("line 2"));
    assert!(cause("Some prose\n- a bullet").contains("- [ ] task"));
}

#[test]
fn only_marked_notes_are_for_the_night() {
    let pad = "Buy milk\nTODO overnight: sum by month\n## Queue for tonight\n- Plot\n- [x] Read\nLater\n- Relax";
    assert_eq!(import::overnight_notes(pad), ["sum by month", "Plot"]);
}

/// Holds an error against what another reader finds in the same text.
fn assert_is_the_cause(error: &ImportError, text: &str) {
    let json: Result<Vec<Value>, _> = serde_json::Deserializer::from_str(text).into_iter().collect();
    let start = text.replace(' ', "");
    let opens_as_json = ["{", "[{", "[\""].iter().any(|opening| start.starts_with(opening));
    let is_true = match (error, json) {
        // The first tag of the Task Master file is lost, and the other one is empty.
        (ImportError::NoTasks, Ok(values)) if opens_as_json => {
            values[0]["master"]["tasks"].is_null() && values[0]["old"]["tasks"].as_array().is_some_and(Vec::is_empty)
        }
        (ImportError::NoTasks, _) => !opens_as_json && !text.contains("- [ ] "),
        (ImportError::Invalid(problem), _) if !opens_as_json => {
            let line = text.lines().position(|line| line.trim_start().starts_with('{')).map(|at| at + 1);
            problem.cause.starts_with("JSON begins here")
                && line.is_some_and(|at| problem.place == format!("line {at}"))
        }
        (ImportError::Invalid(problem), Err(syntax)) => {
            format!("{} at {}", problem.cause, problem.place) == format!("not valid JSON: {syntax}")
        }
        (ImportError::Invalid(problem), Ok(values)) if problem.place.is_empty() => {
            let has_list = ["userStories", "tasks", "queue"].iter().any(|key| values[0][key].is_array());
            problem.cause.starts_with("found no list of tasks") && !has_list
        }
        (ImportError::Invalid(problem), Ok(mut values)) => {
            let whole = if values.len() == 1 { values.remove(0) } else { values.into() };
            let (entry, key) = problem.place.rsplit_once('/').unwrap();
            whole.pointer(entry).is_some_and(|entry| problem.cause.ends_with(&format!(", found {}", entry[key])))
        }
        _ => false,
    };
    assert!(is_true, "{error}\nis not what is wrong with\n{text}");
}

#[test]
fn whichever_character_is_lost_an_error_names_the_real_cause() {
    for (name, text) in LISTS {
        let damaged = (0..text.len()).map(|at| format!("{}{}", &text[..at], &text[at + 1..]));
        let refused: Vec<_> = damaged.filter_map(|text| Some((import::read(&text).err()?, text))).collect();
        assert_eq!(refused.is_empty(), !text.starts_with(['{', '[']), "{name}");
        refused.iter().for_each(|(error, text)| assert_is_the_cause(error, text));
    }
}

#[test]
fn a_task_that_was_saved_with_its_colours_is_a_task() {
    let queue = import::read("\x1b[32m- [ ] Read\x1b[0m\n- [ ] Sum\n").unwrap().state.queue;
    assert_eq!(queue.iter().map(|item| item.title.as_str()).collect::<Vec<_>>(), ["Read", "Sum"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_way_of_typing_a_list_gives_the_same_queue(
        tasks in prop::collection::vec(("[a-zé]{1,8}( [a-z]{1,8})?", any::<bool>()), 1..6),
        bullet in r"-|\*|\+|1\.|12\)",
        gap in " |\t|  ",
        tick in "x|X",
        end in "\n|\r\n|\r| \n|\n\n",
        above in "|# Plan\n|Plan\n====\n\n",
    ) {
        let list = |bullet: &str, gap: &str, tick: &str, end: &str| -> String {
            tasks.iter().map(|(title, done)| format!("{bullet}{gap}[{}]{gap}{title}{end}", if *done { tick } else { " " })).collect()
        };
        prop_assert_eq!(describe(&(above + &list(&bullet, &gap, &tick, &end))), describe(&list("-", " ", "x", "\n")));
    }

    #[test]
    fn a_damaged_file_gives_a_queue_or_a_cause(list in 0..LISTS.len(), at: prop::sample::Index, junk in r#"[\[\]{}",:0a ]{0,2}"#) {
        let (text, at) = (LISTS[list].1, at.index(LISTS[list].1.len()));
        let damaged = format!("{}{junk}{}", &text[..at], &text[at + 1..]);
        match import::read(&damaged) {
            Ok(imported) => prop_assert!(imported.state.queue.iter().all(|item| !item.title.trim().is_empty())),
            Err(error) => assert_is_the_cause(&error, &damaged),
        }
    }
}

#[test]
fn a_priority_counts_however_its_number_is_written() {
    for [late, early] in [["2", "1"], ["2.0", "1.0"], ["\"10\"", "\"9\""], ["\"P1\"", "\"P0\""], ["null", "3"]] {
        let json = format!(
            r#"{{"userStories": [{{"title": "B", "priority": {late}}}, {{"title": "A", "priority": {early}}}]}}"#
        );
        assert_eq!(autoloop_core::import::read(&json).unwrap().state.queue[0].title, "A", "{json}");
    }
}

#[test]
fn json_under_a_fence_or_a_comment_names_that_as_the_cause() {
    for text in ["```json\n[\n{\"title\": \"A\"}]\n```", "// Tonight\n{\"tasks\": [\"A\"]}"] {
        assert!(
            autoloop_core::import::read(text).unwrap_err().to_string().starts_with("line 2: JSON begins here"),
            "{text}"
        );
    }
}
