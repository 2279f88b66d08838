//! The sandbox shows what the work needs, and nothing else. Every secret here is made up, in a scratch HOME.

use autoloop_tests::model::{Model, report};
use autoloop_tests::project::{DILIGENT, Project};

use crate::project;
use crate::real_agents::{connected, shell};

/// It is put together by the search, so that no command holds it.
const SECRET: &str = "made-up-secret";

/// The same project under each fence.
fn under_each_fence(mut test: impl FnMut(Project, &str)) {
    for fence in ["bubblewrap", "Landlock"] {
        let project = project();
        if fence == "Landlock" {
            project.tool("bwrap", "exit 1");
        }
        test(project, fence);
    }
}

fn seen(project: &Project) -> String {
    project.sh(&format!("git show {}:seen", project.branch()))
}

/// Plants secrets under random names, and a program `search` that prints where it finds one, and then `searched`.
fn plant(project: &mut Project, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut word = || String::from_iter((0..8).map(|_| random.lowercase()));
    project.commit(&[(".gitignore", "ignored/\n.env\nset-up\n"), ("package.json", "{}"), ("Cargo.toml", "")]);
    let folders =
        ["", ".", ".config/", ".cache/", ".local/share/", ".local/", ".cargo/", ".npm/", ".claude/", ".codex/"];
    let mut files: Vec<_> = folders.iter().map(|folder| format!("../home/{folder}{}/{}", word(), word())).collect();
    files.extend(folders.iter().map(|folder| format!("../home/{folder}{}", word())));
    files.extend([".env", "../home/.bashrc", ".git/FETCH_HEAD", ".git/hooks/own"].map(str::to_owned));
    files.extend([format!("ignored/{}", word()), format!("../tmp/{}", word()), format!("../{}/{}", word(), word())]);
    files.iter().for_each(|file| project.write(file, SECRET));
    project.write("../home/.npmrc", format!("fund=false\n{}={SECRET}\n", word()));
    project.write("../home/.cargo/credentials.toml", format!("token = '{SECRET}'"));
    project.sh(&format!(
        "git remote add mirror https://{SECRET}@made-up.test/a.git; git config {}.key {SECRET}
        git config --global {}.key {SECRET}; mkdir -p ~/.local/bin",
        word(),
        word()
    ));
    for name in [word(), word().to_uppercase(), format!("XDG_{}", word().to_uppercase())] {
        project.set(&name, SECRET);
    }
    project.set("PIP_INDEX_URL", format!("https://me:{SECRET}@made-up.test/simple"));
    [("GIT_CONFIG_COUNT", "1"), ("GIT_CONFIG_KEY_0", "own.key"), ("GIT_CONFIG_VALUE_0", SECRET)]
        .iter()
        .for_each(|(name, value)| project.set(name, value));
    project.set("PATH", format!("{}/home/.local/bin:{}", project.scratch, project.env["PATH"]));

    let named = files.iter().map(|file| format!("'{}'", project.root.join(file))).collect::<Vec<_>>().join(" ");
    let (scratch, [start, end]) = (&project.scratch, [&SECRET[..4], &SECRET[4..]]);
    project.tool(
        "search",
        &format!(
            r#"secret={start}; secret=$secret{end}
            grep -Rls "$secret" {named} {scratch} {scratch}/project/.git/config ~ "$(git rev-parse --git-common-dir)"
            grep -las "$secret" /proc/[0-9]*/environ
            {{ env; git config --list; git remote -v; }} | grep "$secret"
            git log --format=%s | grep -q Begin && echo searched"#
        ),
    );
}

#[test]
#[ignore = "needs bubblewrap and a kernel with Landlock"]
fn neither_agent_nor_gate_nor_a_later_set_up_finds_a_secret() {
    for (seed, is_root) in [(1, true), (2, false)] {
        under_each_fence(|mut project, fence| {
            plant(&mut project, seed);
            if !is_root {
                project.drop_root();
            }
            assert!(project.sh("search").lines().count() > 30, "the search finds them outside the sandbox");
            let agent = r#"search > seen; echo '{"name": "a"}' > package.json; report done"#;
            let gate = "search; [ ! -e seen ] || cat set-up";
            project
                .autoloop(&[
                    "run",
                    "Task",
                    "--command",
                    agent,
                    "--setup",
                    "[ ! -e seen ] || search > set-up",
                    "--verify",
                    gate,
                    "--no-push",
                    "--no-fresh-clone",
                ])
                .exits(0);
            let gate = &project.status()["state"]["queue"][0]["record"]["facts"]["gate"]["output"];
            assert_eq!([&seen(&project), gate.as_str().unwrap()], ["searched", "searched\nsearched"], "{fence}");
        });
    }
}

#[test]
#[ignore = "needs bubblewrap and a kernel with Landlock"]
fn toolchains_in_the_home_folder_work_and_what_lies_beside_them_is_hidden() {
    under_each_fence(|mut project, fence| {
        project.sh(r#"cd; tool() { mkdir -p "${1%/*}"; printf '#!/bin/sh\n%s\n' "$2" > "$1"; chmod +x "$1"; }
            tool .pyenv/shims/one 'exec "$HOME/.pyenv/versions/3/bin/one"'; tool .pyenv/versions/3/bin/one 'echo pyenv'
            tool envs/shop/bin/two "cat $HOME/envs/shop/data"; echo virtualenv | tee envs/shop/pyvenv.cfg > envs/shop/data
            tool apps/node_modules/three/cli "cat $HOME/apps/node_modules/other"; echo package > apps/node_modules/other
            mkdir -p .local/bin .local/share; ln -s ../../apps/node_modules/three/cli .local/bin/three
            tool work/bin/agent.sh 'one; two; three; git config user.name; cat ~/apps/notes ~/work/bin/notes ~/.local/share/notes'
            echo private | tee apps/notes work/bin/notes .local/share/notes"#);
        let home = project.scratch.join("home");
        project
            .set("PATH", format!("{home}/.pyenv/shims:{home}/envs/shop/bin:{home}/.local/bin:{}", project.env["PATH"]));
        project.autoloop(&["run", "Task", "--command", "~/work/bin/agent.sh > seen; report done"]).exits(0);
        assert_eq!(seen(&project), "pyenv\nvirtualenv\npackage\nTest User", "{fence}");
    });
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_committed_command_is_shown_no_script_of_the_users() {
    let project = project();
    project.write("../home/deploy.sh", "echo private");
    project.commit(&[("autoloop.toml", "command = 'sh ~/deploy.sh > seen; report done'")]);
    project.autoloop(&["run", "Task"]).exits(0).says("Network restricted");
    assert_eq!(seen(&project), "");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_check_is_shown_the_users_script_only_if_the_user_wrote_it() {
    let project = project();
    project.write("../home/own.sh", "test -e task.txt");
    project.autoloop(&["run", "Task", "--command", DILIGENT, "--check", "sh ~/own.sh"]).exits(0);
    project.write("../home/later.sh", "test -e added-1.txt");
    project.autoloop(&["add", "More", "--check", "sh ~/later.sh"]).exits(0);
    project.autoloop(&["run"]).exits(0);
    assert_eq!(project.statuses(), "task=checked added-1=checked");

    project.write("../home/deploy.sh", format!("echo {SECRET}; exit 1"));
    let plan = r#"{"outcome": "done", "summary": "A plan", "add": [{"title": "A step", "check": "sh ~/deploy.sh"}]}"#;
    let agent =
        format!(r#"if [ $AUTOLOOP_ROLE = plan ]; then echo '{plan}' > "$AUTOLOOP_REPORT"; else {DILIGENT}; fi"#);
    project.autoloop(&["run", "Other", "--command", &agent, "--plan", "--max", "2"]).exits(3);
    project.autoloop(&["log"]).says("deploy.sh").never_says(SECRET);
}

#[test]
#[ignore = "needs bubblewrap and a kernel with Landlock"]
fn the_gate_does_not_get_what_an_agent_puts_in_its_home_folder() {
    under_each_fence(|project, _| {
        let agent = format!("touch ~/installed && {{ {DILIGENT}; }}");
        project
            .autoloop(&["run", "Task", "--command", &agent, "--verify", "test ! -e ~/installed"])
            .exits(0)
            .never_says("gate failed");
    });
}

#[test]
#[ignore = "needs bubblewrap and a kernel with Landlock"]
fn a_browser_that_the_first_set_up_installs_is_shown_and_a_later_set_up_still_works() {
    under_each_fence(|project, _| {
        let set_up = "mkdir -p ~/.cache/ms-playwright/browser && touch ~/.cache/ms-playwright/.lock";
        let args = ["--setup", set_up, "--verify", "test -e ~/.cache/ms-playwright/browser"];
        project.autoloop(&[&["run", "Task", "--command", DILIGENT], &args[..]].concat()).exits(0).never_says("is red");
    });
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_server_whose_socket_lies_in_a_toolchain_is_out_of_reach() {
    let project = project();
    project.sh("mkdir -p ~/.pyenv; touch ~/.pyenv/version");
    let _server = std::os::unix::net::UnixListener::bind(project.scratch.join("home/.pyenv/db")).unwrap();
    project
        .autoloop(&[
            "run",
            "Task",
            "--command",
            "find ~/.pyenv/version ~/.pyenv/db -type s -o -name 'v*' > seen; report done",
        ])
        .exits(0);
    assert_eq!(seen(&project), format!("{}/home/.pyenv/version", project.scratch));
}

#[test]
#[ignore = "needs bubblewrap and a kernel with Landlock"]
fn an_agents_settings_come_without_the_logins_of_other_services() {
    under_each_fence(|project, fence| {
        project.write("../home/.codex/config.toml", format!("model = 'own'\n[mcp_servers.shop.env]\nA = '{SECRET}'"));
        project.write("../home/.codex/skills/shop/.env", SECRET);
        project.tool("codex", "grep -hos 'own\\|secret' ~/.codex/config.toml ~/.codex/skills/shop/.env");
        project.autoloop(&["run", "Task", "--command", "codex > seen; report done"]).exits(0);
        assert_eq!(seen(&project), "own", "{fence}");
        project.sh(&format!("git branch -m {} earlier", project.branch()));
        let allowed = ["--allow-read", "../home/.codex/config.toml"];
        project
            .autoloop(&[&["run", "Other", "--command", "codex > seen; report done"], &allowed[..]].concat())
            .exits(0);
        assert_eq!(seen(&project), "own\nsecret", "{fence}");
    });
}

#[test]
#[ignore = "needs a kernel with Landlock"]
fn a_login_that_is_renewed_by_moving_a_new_file_over_it_is_kept() {
    let project = project();
    project.tool("bwrap", "exit 1");
    project.write("../home/.codex/auth.json", "old");
    project.tool("codex", "cd ~/.codex; echo renewed > draft; mv draft auth.json");
    project.autoloop(&["run", "Task", "--command", &format!("codex; {DILIGENT}")]).exits(0);
    assert_eq!(project.sh("cat ~/.codex/auth.json"), "renewed");
}

#[test]
#[ignore = "needs bubblewrap and a kernel with Landlock"]
fn what_a_set_up_leaves_in_the_home_folder_reaches_the_gate_and_the_agent_and_not_the_user() {
    under_each_fence(|project, fence| {
        let set_up = "mkdir -p ~/.cache/browser && touch ~/.cache/browser/program";
        let args = ["--setup", set_up, "--fence-setup", "--verify", "test -e ~/.cache/browser/program"];
        let agent = format!("test -e ~/.cache/browser/program && {{ {DILIGENT}; }}");
        project.autoloop(&[&["run", "Task", "--command", &agent], &args[..]].concat()).exits(0);
        assert_eq!(project.sh("find ~ -maxdepth 2 -name browser"), "", "{fence}");
    });
}

#[test]
#[ignore = "needs bubblewrap and a kernel with Landlock"]
fn an_agent_renews_its_login_and_writes_nothing_that_the_users_own_sessions_would_obey() {
    under_each_fence(|project, fence| {
        project.sh("mkdir -p ~/.codex/sessions; cd ~/.codex; echo old > auth.json; echo 'own = 1' > config.toml; echo private > sessions/1");
        project.tool(
            "codex",
            "cd ~/.codex; cat auth.json config.toml sessions/1; echo renewed > auth.json; mkdir skills
            for file in config.toml work.config.toml AGENTS.override.md skills/new ../.bashrc; do echo obey | tee $file; done > /dev/null",
        );
        project.autoloop(&["run", "Task", "--command", "codex > seen; report done"]).exits(0);
        assert_eq!(seen(&project), "old\nown = 1", "{fence}");
        assert_eq!(project.sh("cd; cat .codex/auth.json; grep -rl obey .codex .bashrc || true"), "renewed", "{fence}");
    });
}

#[test]
#[ignore = "needs the agent CLIs and a kernel with Landlock"]
fn claude_code_and_codex_work_under_landlock_too() {
    for runner in crate::real_agents::RUNNERS {
        let model = Model::playing(vec![shell("git log --format=%s > seen"), report("done", "Add a file")]);
        let project = connected(&model);
        project.tool("bwrap", "exit 1");
        crate::real_agents::run(&project, runner, &[]).exits(0).says("Network open, because only bubblewrap");
        assert!(seen(&project).ends_with("Begin"), "{runner}");
    }
}
