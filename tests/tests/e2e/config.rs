//! The user's own config file, under the project's.

use autoloop_tests::project::DILIGENT;
use serde_json::json;

use crate::project;

const USERS: &str = "../home/.config/autoloop/config.toml";

#[test]
fn the_project_wins_and_rules_and_grants_add_up() {
    let project = project();
    project.write(USERS, "max = 7\nattempts = 5\nreview = true\nrunner = 'claude'\nmodel = 'big'\nprotect = 'db/'\nnotify = 'mark notified'");
    project.commit(&[(
        "autoloop.toml",
        &format!("attempts = 3\nreview = false\nprotect = 'api/'\nverify = 'true'\ncommand = '{DILIGENT}'"),
    )]);
    project.autoloop(&["run", "Task"]).exits(0);
    let settings = &project.status()["state"]["settings"];
    let seen = ["max", "attempts", "review", "model", "protect"].map(|key| settings[key].clone());
    assert_eq!(json!(seen), json!([7, 3, true, null, ["api/", "db/"]]));
    project.out("notified");
}

#[test]
fn it_gives_a_committed_file_no_rights_and_its_faults_name_it() {
    let project = project();
    project.write(USERS, "yes = true");
    project.commit(&[("autoloop.toml", "permission-mode = 'unattended-full-access'\nqueue-command = 'mark ran'")]);
    project
        .autoloop(&["run", "Task", "--command", DILIGENT])
        .exits(1)
        .says("which is not consent")
        .says("(queue-command)")
        .says("`yes` is ignored");
    project.autoloop(&["run", "--command", DILIGENT]).exits(1).says("there is no run");
    assert!(!project.has_out("ran"));
    project.write(USERS, "max = 7\nmodle = 'big'");
    project
        .autoloop(&["run", "Task", "--command", DILIGENT])
        .exits(1)
        .says(".config/autoloop/config.toml: line 2: unknown field `modle`;");
}
