//! The printed CronJob, on a real API server with no node: its container's command is played here.

use std::net::TcpListener;

use autoloop_tests::process::{Outcome, Running, signal, wait_for};
use autoloop_tests::project::{DILIGENT, Project};
use serde_json::Value;

use crate::project;

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// The CronJob as an API server has stored it.
fn accepted(project: &Project, manifest: &str) -> Value {
    let [store, peer, api] = [(); 3].map(|()| free_port());
    let command = |program: &str, args: &str| {
        let mut command = project.command(which::which(program).unwrap());
        command.args(args.split_whitespace()).current_dir(project.scratch.join("tmp"));
        command
    };
    project.sh("cd ../tmp; openssl genrsa -out key 2048; echo made-up,admin,1,system:masters > tokens");
    project.write("../tmp/job.yml", manifest);
    let (store, peer) = (format!("http://127.0.0.1:{store}"), format!("http://127.0.0.1:{peer}"));
    let _etcd = Running::start(&mut command(
        "etcd",
        &format!(
            "--listen-client-urls {store} --advertise-client-urls {store} --listen-peer-urls {peer} \
            --initial-advertise-peer-urls {peer} --initial-cluster default={peer}"
        ),
    ));
    let _api = Running::start(&mut command(
        "kube-apiserver",
        &format!(
            "--etcd-servers {store} --bind-address 127.0.0.1 --secure-port {api} --advertise-address 127.0.0.1 \
            --endpoint-reconciler-type none --cert-dir . --token-auth-file tokens --service-account-issuer test \
            --service-account-key-file key --service-account-signing-key-file key"
        ),
    ));
    let kubectl = |args: &str| {
        let server = format!("--server https://127.0.0.1:{api} --certificate-authority apiserver.crt --token made-up");
        Outcome::of(&mut command("kubectl", &format!("{server} {args}")))
    };
    wait_for("the API server", || kubectl("get namespace default").code == Some(0));
    kubectl("create --validate=strict --warnings-as-errors -f job.yml -o json").exits(0).json()
}

#[test]
#[ignore = "needs etcd, kube-apiserver, kubectl and openssl"]
fn the_manifest_is_accepted_and_a_second_pod_finishes_what_a_killed_one_began() {
    let project = project();
    let remote = project.add_remote();
    let agent = format!(r#"[ $AUTOLOOP_ITEM != b ] || [ -z "$HANG" ] || {{ mark up $$; sleep 600; }}; {DILIGENT}"#);
    let args = ["--queue", project.queue(&["a", "b", "c"]), "--driver", "kubernetes"];
    let job = accepted(&project, &Outcome::of(&mut project.with_agent("start", &agent, &args)).exits(0).stdout);
    let container = &job["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"][0];

    // A pod has nothing of an earlier one's, and no git identity. The kubelet makes one `$` of two.
    let text = |value: &Value| value.as_str().unwrap().replace("$$", "$");
    let start = |pod: &Project, hang: &str| {
        pod.sh(&format!("rm ~/.gitconfig; ln -s '{}' ../bin/autoloop", pod.program));
        let mut words = ["command", "args"].into_iter().flat_map(|key| container[key].as_array().unwrap()).map(text);
        let mut command = pod.command(words.next().unwrap());
        command.envs(container["env"].as_array().unwrap().iter().map(|it| (text(&it["name"]), text(&it["value"]))));
        Running::start(command.args(words).env("HANG", hang).current_dir(&pod.scratch))
    };
    let (first, second) = (crate::project(), crate::project());
    let pod = start(&first, "yes");
    first.out("up");
    signal(first.sh(&format!("pgrep -P {}", pod.id())).parse().unwrap(), libc::SIGKILL);
    pod.finish().exits(1);
    start(&second, "").finish().exits(0);
    start(&crate::project(), "").finish().exits(0);
    let items = format!(
        "git -C '{remote}' log --reverse --format='%(trailers:key=Autoloop-Item,valueonly)' {}",
        project.branch()
    );
    assert_eq!(Vec::from_iter(project.sh(&items).split_whitespace()), ["a", "b", "c"]);
}
