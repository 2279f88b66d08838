//! What the restricted network's proxy adds to a download from a local server.

use autoloop_tests::process::Outcome;
use autoloop_tests::web::Web;

use crate::measure::{CONTAINED, median, repository};
use crate::resources::memory_with;

const ROUNDS: usize = 21;

pub(crate) fn download() -> String {
    let project = repository(100);
    project.sh("head -c 200000000 /dev/urandom > $OUT/large; sync");
    let server = Web::serve("127.0.0.1", project.scratch.join("out"));
    let address = server.address();
    let fetch = |how: &str, to: &str| format!("curl -sf {how} -o {to} -w '%{{time_total}} ' http://{address}/large");
    let seconds = |network: &str, how: &str, nth: usize| {
        let agent = format!(
            "({}; {}) > $OUT/seconds; rm $TMPDIR/large; report done",
            fetch(how, "$TMPDIR/large"),
            fetch(how, "/dev/null")
        );
        let task = format!("Download {network} {nth}");
        let args = [
            &task,
            "--permission-mode",
            CONTAINED,
            "--network",
            network,
            "--allow-host",
            &address,
            "--allow-write",
            "../out",
        ];
        Outcome::of(&mut project.with_agent("run", &agent, &args)).exits(0);
        Vec::from_iter(project.out("seconds").split(' ').map(|it| it.parse::<f64>().unwrap()))
    };
    let both = |nth| [seconds("restricted", "--noproxy '' --proxytunnel", nth), seconds("open", "", nth)];
    let rounds: Vec<_> = (0..ROUNDS).map(both).collect();
    let compared = |kind: usize| {
        let [through, direct] = [0, 1].map(|way| median(rounds.iter().map(|round| round[way][kind] * 1e3).collect()));
        format!("{:.2}× a direct one ({through:.0} ms against {direct:.0} ms)", through / direct)
    };
    let noise = fetch("--noproxy '' --proxytunnel", "/dev/null");
    let memory =
        memory_with(&noise, 3, &["--permission-mode", CONTAINED, "--network", "restricted", "--allow-host", &address]);
    format!("to a file {}; thrown away {}; peak memory {memory}", compared(0), compared(1))
}
