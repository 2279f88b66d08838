//! Credentials in commands, variables and `.env` files reach no commit and no pull request.

use autoloop_tests::process::Outcome;
use autoloop_tests::project::{DILIGENT, Project};

use crate::project;

/// Every file, message and branch name that the remote has ever been given.
fn published(project: &Project) -> String {
    project.sh("cd ../remote.git; git branch; git log --all --patch --format=%B")
}

#[track_caller]
fn assert_lacks(text: &str, values: &[&str]) {
    let leaks = |line: &&str| values.iter().any(|value| line.to_lowercase().contains(&value.to_lowercase()));
    assert_eq!(text.lines().filter(leaks).collect::<Vec<_>>(), Vec::<&str>::new());
}

#[test]
fn what_is_typed_into_commands_still_works_and_is_never_published() {
    let mut project = project();
    project.add_remote();
    project.set("ODD_NAME", "q8Zr3LmX0aTb7YwK");
    project.tool("tracker", r#"echo call >> "$OUT/calls"; printf -- '- [ ] One\n- [ ] Two\n'"#);
    project.tool("gate", r#"echo "as $1"; [ "$PGPASSWORD" = 'sword*fish' ] && [ ${#1} = 16 ]"#);
    let list = ["--queue-command", r#"tracker -H "Authorization: Bearer opensesame" Xy7Kq2Wm9Rt4"#];
    let gate = ["--verify", "PGPASSWORD='sword*fish' gate q8Zr3LmX0aTb7YwK", "--setup", "true --password pw9x"];
    Outcome::of(&mut project.with_agent("tick", DILIGENT, &[&list[..], &gate].concat())).exits(0);
    // As under a scheduler, whose job has none of the terminal's credentials.
    project.env.remove("ODD_NAME");
    project.autoloop(&["add", "Three", "--check", "true --api-key=letmein77"]).exits(0);
    project.autoloop(&["run", list[0], list[1]]).exits(0);
    assert_eq!((project.out("calls"), project.landed()), ("call".into(), "1.txt 2.txt added-1.txt".into()));

    project.set("MY_VALUE", "h4Jn6PsD1cVe5GuB");
    let slow = ["--final-verify", "true --token tiger-lily h4Jn6PsD1cVe5GuB"];
    let sent = project.autoloop(&["pr", "--yes", slow[0], slow[1]]).exits(0).says("PGPASSWORD='[redacted").stdout;
    let values = ["opensesame", "Xy7Kq2", "fish", "q8Zr3L", "pw9x", "letmein", "tiger-lily", "h4Jn6P"];
    assert_lacks(&format!("{sent}\n{}", published(&project)), &values);
}

#[test]
fn a_value_of_an_ignored_env_file_neither_lands_nor_is_written_down() {
    for (file, line, value) in [
        (".env", "DB_PWD=swordfish", "swordfish"),
        ("api/.env.local", "export MAILER='Tr0ub4dor&3' # mine", "Tr0ub4dor"),
        ("private/prod.env", "URL=postgres://app:hunter2@localhost/app", "hunter2"),
    ] {
        let project = project();
        project.commit(&[(".gitignore", ".env*\nprivate/\n"), ("api/main", "")]);
        project.add_remote();
        project.write(file, line);
        let agent = format!(
            r#"cp '{}/{file}' settings.cfg; echo "{{\"outcome\":\"done\",\"summary\":\"$(cat settings.cfg)\"}}" > $AUTOLOOP_REPORT"#,
            project.root
        );
        let task = format!("Use {}", line.split([' ', '=']).find(|word| word.contains(value)).unwrap());
        project.run(&agent, &[&task, "--max", "1"]).exits(3).says("a credential of this machine");
        assert_eq!(project.landed(), "");
        // The same words carry the same run on.
        project.run(&agent, &[&task, "--max", "2"]).exits(3).says("going on after 1 iteration");
        assert_lacks(&published(&project), &[value]);
    }
}

#[test]
fn settings_and_the_projects_own_defaults_in_an_env_file_hinder_no_work() {
    let project = project();
    project.commit(&[(".gitignore", ".env\n"), (".env.example", "DB_PASSWORD=shop_dev_1\n")]);
    project
        .write(".env", "DB_PASSWORD=shop_dev_1\nNODE_ENV=development\nAPI=http://localhost:3000\nBUCKET=shop-images\n");
    project.run(&format!("cp '{}/.env' compose.cfg; report done", project.root), &["Task"]).exits(0);
    assert_eq!(project.landed(), "compose.cfg");
}

#[test]
fn a_run_that_makes_conflicting_work_again_has_the_credentials_of_the_first() {
    let project = project();
    project.add_remote();
    project.tool("gate", r#"[ "$PGPASSWORD" = swordfish ]"#);
    project
        .run(
            DILIGENT,
            &[
                "Task",
                "--verify",
                "PGPASSWORD=swordfish gate",
                "--check",
                "PGPASSWORD=swordfish gate && grep work task.txt",
            ],
        )
        .exits(0);
    project.commit(&[("task.txt", "mine\n")]);
    project.sh("git push -q origin main");
    project.autoloop(&["accept", "--all", "--redo-conflicts"]).exits(0).says("goes back to the agent");
    let prepared = project.sh("cat .claude/autonomous/STATE.json");
    project.autoloop(&["run", "--yes"]).exits(0).says("1 of 1 item done");
    assert_lacks(&format!("{prepared}\n{}", published(&project)), &["swordfish"]);
}

#[test]
fn the_opening_lines_show_no_typed_credential() {
    let args = ["Task", "--verify", "PGPASSWORD=swordfish true"];
    project().run(DILIGENT, &args).exits(0).says("Gate    PGPASSWORD=[redacted] true").never_says("swordfish");
}
