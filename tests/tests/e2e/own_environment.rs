//! What a night shares with the user, it leaves alone or says that it changed. All in the default posture.

use autoloop_tests::process::Outcome;
use autoloop_tests::project::{DILIGENT, GATE, Project};

use crate::project;

fn night(project: &Project, agent: &str, args: &[&str]) -> Outcome {
    project.autoloop(&[&["run", "Task", "--command", agent], args].concat())
}

fn git_settings(project: &Project) -> String {
    project.sh("cat .git/config ~/.gitconfig; cksum .git/hooks/* .git/info/*")
}

#[test]
fn a_set_up_installs_its_hooks_and_settings_nowhere() {
    let project = project();
    project.sh("git tag v1.2; git config project.name ledger");
    let before = git_settings(&project);
    let set_up = r#"git config core.hooksPath .husky && echo hook > "$(git rev-parse --git-common-dir)/hooks/pre-commit" &&
        test "$(git config project.name)$(git describe --tags --abbrev=0)$(git status --short)" = ledgerv1.2"#;
    night(&project, DILIGENT, &["--setup", set_up, "--verify", GATE, "--no-fresh-clone"])
        .exits(0)
        .never_says("If that was not you");
    assert_eq!(git_settings(&project), before);
}

#[test]
fn what_a_set_up_does_change_is_in_the_report() {
    let project = project();
    let set_up = "git config --global push.default nothing || true";
    night(&project, DILIGENT, &["--setup", set_up, "--verify", GATE]).exits(0);
    project.autoloop(&["report"]).says("home/.gitconfig changed. If that was not you, it was the run");

    project.run(&format!("git config core.hooksPath elsewhere; {DILIGENT}"), &["Another"]).exits(0);
    project.autoloop(&["report"]).says("While the agent ran, ").says(".git/config changed");
}

#[test]
fn a_cache_is_writable_where_its_variable_puts_it_and_a_build_folder_is_the_runs_own() {
    let mut project = project();
    project.commit(&[("deep/er/api/pyproject.toml", ""), ("Cargo.toml", "")]);
    project.set("UV_CACHE_DIR", project.scratch.join("big-disk/uv"));
    project.set("CARGO_TARGET_DIR", project.scratch.join("out"));
    let gate = r#"(cd deep/er/api && touch "$UV_CACHE_DIR/wheel") && mkdir -p "$CARGO_TARGET_DIR" && touch "$CARGO_TARGET_DIR/app""#;
    night(&project, DILIGENT, &["--verify", gate]).exits(0);
    assert_eq!(project.sh("ls ../big-disk/uv ../out | xargs"), "../big-disk/uv: wheel ../out:");
}

#[test]
fn a_dependency_beside_the_checkout_is_reached_and_one_further_off_is_named() {
    let project = project();
    project.write("../shared/lib.rs", "shared");
    project.commit(&[("Cargo.toml", "[dependencies]\nshared = { path = \"../shared\" }")]);
    night(
        &project,
        &format!("echo spoiled > ../shared/lib.rs; {DILIGENT}"),
        &["--verify", "grep -q shared ../shared/lib.rs"],
    )
    .exits(0);
    project.autoloop(&["clean"]).exits(0);
    assert_eq!(project.sh("cat ../shared/lib.rs"), "shared");

    project.commit(&[("Cargo.toml", "[dependencies]\nfar = { path = \"../../far\" }")]);
    project
        .autoloop(&["run", "Other", "--command", "mark ran", "--verify", "test -e ../../far"])
        .exits(1)
        .says("depends on ../../far");
}

#[test]
fn submodules_are_filled_in_every_worktree() {
    for is_checked_out in [true, false] {
        let project = project();
        project.sh(r#"git config --global protocol.file.allow always; git init -q ../inner; git init -q ../library
            (cd ../inner; echo deep > file; git add .; git commit -qm One)
            (cd ../library; git submodule -q add ../inner; git commit -qm One)
            git submodule -q add ../library vendor/lib; echo 'grep -q deep vendor/lib/inner/file' > verify.sh
            git add .; git commit -qm Prepare"#);
        project.sh(if is_checked_out {
            "mv ../library ../library.gone; mkdir ../library"
        } else {
            "git submodule -q deinit -f vendor/lib"
        });
        let before = git_settings(&project);
        night(&project, DILIGENT, &[]).exits(0).says("git submodule update --init");
        assert_eq!((git_settings(&project), project.landed()), (before, "task.txt".into()));
    }
}

#[test]
fn an_edit_in_a_submodule_is_kept_byte_for_byte() {
    let project = project();
    project.sh(r#"git config --global protocol.file.allow always; git init -q ../library
        (cd ../library; echo cafe > menu; git add .; git commit -qm One); git submodule -q add ../library; git commit -qm Prepare"#);
    night(&project, r"printf 'caf\351\n' > library/menu; report done", &["--verify", GATE, "--attempts", "1"]).exits(3);
    project.sh(r#"cd ../library; git apply ../project/.git/autoloop/.kept/*/*.patch; printf 'caf\351\n' | cmp - menu"#);
}

#[test]
#[ignore = "needs git-lfs"]
fn large_files_work_in_the_fence_and_go_with_the_push() {
    let project = project();
    project.sh("git lfs install; git lfs track '*.bin'; echo first > logo.bin; git add .; git commit -qm Logo");
    let remote = project.add_remote();
    let before = git_settings(&project);
    let agent = "grep -q first logo.bin && git cat-file --filters HEAD:logo.bin | grep -q first && echo other > logo.bin && git status && git diff && report done";
    night(&project, agent, &["--verify", GATE, "--yes"]).exits(0).never_says("not pushed");
    assert_eq!(
        project.sh(&format!("git clone -q -b {} 'file://{remote}' ../clone; cat ../clone/logo.bin", project.branch())),
        "other"
    );
    assert_eq!(git_settings(&project), before);
}

#[test]
#[ignore = "needs python3-venv"]
fn a_set_up_does_not_install_into_the_active_environment() {
    let mut project = project();
    project.commit(&[("pyproject.toml", "")]);
    project.sh("python3 -m venv ../users");
    project.set("VIRTUAL_ENV", project.scratch.join("users"));
    project.set("PATH", format!("{}/users/bin:{}", project.scratch, project.env["PATH"]));
    let install = r#"echo > "$(python -c 'import site; print(site.getsitepackages()[0])')/ledger.py""#;
    night(&project, DILIGENT, &["--setup", install, "--verify", "python -c 'import ledger'"]).exits(0);
    assert_eq!(project.sh("find ../users -name 'ledger*'"), "");

    project.sh(install);
    project
        .autoloop(&["run", "Other", "--command", DILIGENT, "--setup", "true", "--verify", "python -c 'import ledger'"])
        .exits(0);
}
