//! `init` gives the gate that a project's CI really runs.
#![cfg(unix)]

use std::cell::RefCell;
use std::rc::Rc;

use autoloop_core::memory::World;
use autoloop_core::project;
use autoloop_core::state::State;
use autoloop_core::tryout::Tryout;

const NODE: (&str, &str) = (
    "package.json",
    r#"{"scripts": {"test": "tap", "size": "size-limit", "unit": "tap unit", "fresh": "prisma migrate reset"}}"#,
);
const LOCK: (&str, &str) = ("package-lock.json", "");
const STALE: &str =
    "npm error `npm ci` can only install packages when your package.json and package-lock.json are in sync.";

/// A command that runs tests names two, after its last word. `npm ci` fails with a file called `stale`.
fn tried(entries: &[(&str, &str)]) -> (Tryout, Vec<String>) {
    let (world, ran) = (World::new(), Rc::new(RefCell::new(Vec::new())));
    entries.iter().for_each(|(path, text)| world.commit_file(path, text));
    let seen = ran.clone();
    world.shell(move |job, files| {
        seen.borrow_mut().push(job.command.clone());
        if job.command == "npm ci" && files.contains_key("stale") {
            return (1, STALE.to_owned());
        }
        let tests = job
            .command
            .split(" && ")
            .filter(|it| (it.contains("test") || it.contains("unit")) && !it.contains("install"));
        (0, tests.map(|it| format!("ok 1 - one of {it}\nok 2 - two of {it}\n1..2\n")).collect())
    });
    let files: autoloop_core::memory::Files =
        entries.iter().map(|(path, text)| ((*path).into(), (*text).into())).collect();
    let tryout = world.engine().try_out(&State::for_task("init"), &world.parent(), project::survey(&files, ""));
    (tryout.unwrap(), ran.take())
}

fn with_job(job: &str, more: &[(&str, &str)]) -> (Tryout, Vec<String>) {
    let workflow = format!("on: pull_request\nenv: {{GH: '${{{{ secrets.GITHUB_TOKEN }}}}'}}\njobs:\n  test: {job}");
    tried(&[&[(".github/workflows/ci.yml", workflow.as_str()), NODE, LOCK], more].concat())
}

#[test]
fn every_shard_is_in_the_gate_and_one_version_of_node_is_enough() {
    let run = "steps: [{run: 'npm test -- --shard ${{ matrix.part }}/${{ strategy.job-total }}'}]";
    for matrix in
        ["{node: [20, 22], part: [1, 2]}", "{include: [{part: 1, node: 20}, {part: 2, node: 20}, {part: 2, node: 22}]}"]
    {
        let (tryout, _) = with_job(&format!("{{strategy: {{matrix: {matrix}}}, {run}}}"), &[]);
        assert_eq!(tryout.settings().gate(), Some("npm test -- --shard 1/2 && npm test -- --shard 2/2"), "{matrix}");
    }
}

#[test]
fn a_task_with_an_unknown_name_is_tried_and_placed_by_what_it_does() {
    let (tryout, ran) = with_job(
        "{steps: [{run: npm test}, {run: npm run unit}, {run: npm run size}, {run: rm -r x}, {run: npm run fresh}]}",
        &[],
    );
    let settings = tryout.settings();
    assert_eq!((settings.gate(), settings.final_gate()), (Some("npm test && npm run unit"), Some("npm run size")));
    assert!(ran.iter().all(|command| !command.contains("rm -r") && !command.contains("fresh")), "{ran:?}");
}

#[test]
fn the_set_up_runs_once_with_the_packages_that_ci_adds() {
    let (tryout, ran) =
        with_job("{steps: [{run: npm ci}, {run: npm i -g yarn}, {run: npm i canvas}, {run: npm test}]}", &[]);
    assert_eq!(tryout.settings().set_up(), Some("npm ci && npm i canvas --no-save"));
    assert_eq!(ran, ["npm ci", "npm i canvas --no-save", "npm test", "npm test"]);
}

#[test]
fn a_stale_lock_file_is_named_and_cis_own_install_takes_over() {
    let (tryout, _) = with_job("{steps: [{run: npm install}, {run: npm test}]}", &[("stale", "")]);
    assert_eq!((tryout.is_green(), tryout.settings().set_up()), (true, Some("npm install --no-save")));
    let (tryout, _) = tried(&[NODE, LOCK, ("stale", "")]);
    assert!(tryout.account().contains("because `npm ci` fails on a lock file that is out of date"));
}

#[test]
fn quoted_dollars_tokens_and_the_projects_own_actions_lose_no_step() {
    let action =
        "inputs: {suite: {default: all}}\nruns: {using: composite, steps: [{run: 'npm test ${{ inputs.suite }}'}]}";
    let lint = r#"{run: "echo $GITHUB_SHA\nnpm run lint $(ls | awk '{print $NF}')", env: {T: '${{ github.token }}'}}"#;
    let job = format!("{{steps: [{{uses: ./.github/check, with: {{suite: quick}}}}, {lint}]}}");
    let (tryout, _) = with_job(&job, &[(".github/check/action.yml", action)]);
    let gate = tryout.settings().gate().unwrap();
    assert!(gate.starts_with("npm test quick && ") && gate.contains("awk '{print $NF}'"), "{gate}");
}

#[test]
fn gitlab_is_followed_through_wildcards_described_variables_and_parts() {
    let job = "variables: {SUITE: {value: quick, description: Which}}\n\
        unit: {parallel: 4, script: ['npm test $SUITE $CI_NODE_INDEX/$CI_NODE_TOTAL']}";
    let (tryout, _) = tried(&[(".gitlab-ci.yml", "include: ci/*.yml"), ("ci/unit.yml", job), NODE]);
    assert!(tryout.settings().gate().unwrap().ends_with("npm test quick 1/1"), "{}", tryout.account());
}

#[test]
fn a_gate_with_far_fewer_tests_than_the_files_define_is_widened_and_says_so() {
    let tests = "test('a', f);\n".repeat(10);
    let (tryout, _) = with_job("{steps: [{run: npm test smoke}]}", &[("test/a.js", &tests)]);
    assert_eq!(tryout.settings().gate(), Some("npm test smoke && npm test"));
    assert!(tryout.account().contains("It finds 4 tests, and the project's files seem to define 10."));
}

#[test]
fn a_comparison_with_what_is_committed_follows_the_steps_that_it_judges() {
    let (tryout, _) = with_job("{steps: [{run: npm test}, {run: git diff --exit-code}]}", &[]);
    assert_eq!(tryout.settings().final_gate(), Some("npm test && git diff --exit-code"));
}

#[test]
fn an_axis_is_not_taken_for_a_machine_by_a_part_of_its_name() {
    for axis in ["ci_node_index", "target"] {
        let job = format!(
            "{{strategy: {{matrix: {{{axis}: [a, b]}}}}, steps: [{{run: 'npm test ${{{{ matrix.{axis} }}}}'}}]}}"
        );
        assert_eq!(with_job(&job, &[]).0.settings().gate(), Some("npm test a && npm test b"));
    }
}

#[test]
fn a_job_that_tests_only_what_has_changed_gives_a_gate_that_tests_everything() {
    for (in_ci, gate) in [
        ("npx nx affected -t test --base=$NX_BASE --parallel", "npx nx run-many -t test --parallel"),
        ("npm test -- --changed > log", "npm test -- > log"),
        ("npx turbo run --affected test", "npx turbo run test"),
        ("npm test -- --changedSince origin/main --ci", "npm test -- --ci"),
    ] {
        let (tryout, _) = with_job(&format!("{{steps: [{{run: '{in_ci}'}}]}}"), &[]);
        assert_eq!(tryout.settings().gate(), Some(gate));
    }
}

#[test]
fn a_registry_that_cannot_be_reached_is_named() {
    let world = World::new();
    world.commit_file(NODE.0, NODE.1);
    world.shell(|_, _| (1, "npm error code ENOTFOUND\nnpm error getaddrinfo ENOTFOUND packages.test".to_owned()));
    let files: autoloop_core::memory::Files = [(NODE.0.into(), NODE.1.into())].into();
    let tryout = world.engine().try_out(&State::for_task("init"), &world.parent(), project::survey(&files, ""));
    let account = tryout.unwrap().account();
    assert!(account.contains("could not reach packages.test:") && account.ends_with("or a mirror of it."), "{account}");
}

#[test]
fn a_build_configuration_is_no_release() {
    let (tryout, ran) = with_job("{steps: [{run: dotnet test -c Release}, {run: npm run test release}]}", &[]);
    assert_eq!(tryout.settings().gate(), Some("dotnet test -c Release"));
    assert!(!ran.concat().contains("test release"));
}
