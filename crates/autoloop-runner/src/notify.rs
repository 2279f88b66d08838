//! Sends notifications, each on a thread of its own, so that no channel holds a run up.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use autoloop_core::alert::{Alert, Channel};
use autoloop_core::ports::{Event, Flow, Monitor, Observer};
use autoloop_core::text;

use crate::process::{self, End, Launch};

const TIMEOUT: Duration = Duration::from_secs(30);
const LAST_WAIT: Duration = Duration::from_secs(4);
/// How long a notification waits for the one before it on its channel, so that they arrive in order.
const TURN: Duration = Duration::from_secs(1);

/// An observer that sends alerts. When dropped, it gives those under way four seconds.
pub struct Notifier {
    /// Each channel, and whether its latest delivery is over.
    channels: Vec<(Channel, Arc<AtomicBool>)>,
    folder: PathBuf,
    logs: PathBuf,
    deliveries: Vec<JoinHandle<()>>,
    stop: Stop,
}

#[derive(Clone, Default)]
struct Stop(Arc<AtomicBool>);

impl Monitor for Stop {
    fn pulse(&mut self) -> Flow {
        if self.0.load(Ordering::SeqCst) { Flow::Stop } else { Flow::Continue }
    }
}

impl Notifier {
    /// Shell commands run in `folder`. Failures are appended to `notifications.log` in `logs`.
    pub fn new(channels: Vec<Channel>, folder: &Path, logs: &Path) -> Self {
        let channels = channels.into_iter().map(|channel| (channel, Arc::new(AtomicBool::new(true)))).collect();
        Self {
            channels,
            folder: folder.to_owned(),
            logs: logs.to_owned(),
            deliveries: Vec::new(),
            stop: Stop::default(),
        }
    }
}

impl Observer for Notifier {
    fn observe(&mut self, _: &Event) {}

    fn alert(&mut self, alert: &Alert) {
        self.deliveries.retain(|delivery| !delivery.is_finished());
        for (channel, latest) in &mut self.channels {
            let Some((name, mut command, input)) = delivery(channel, alert) else { continue };
            command.current_dir(if self.folder.is_dir() { &self.folder } else { Path::new(".") });
            let (earlier, own) = (std::mem::take(latest), latest.clone());
            let (mut stop, logs, event) = (self.stop.clone(), self.logs.clone(), alert.event);
            let deliver = move || {
                wait(TURN, || earlier.load(Ordering::SeqCst));
                let failure = match process::supervise(
                    Launch { input: Some(input.into()), timeout: TIMEOUT, ..Launch::new(command) },
                    &mut stop,
                    &mut (),
                ) {
                    Ok(finished) if finished.end == End::Exited(0) => None,
                    Ok(finished) if matches!(finished.end, End::Exited(_)) => {
                        Some(text::one_line(&finished.stderr, 200))
                    }
                    Ok(_) => Some("it took too long".to_owned()),
                    Err(error) => Some(error.to_string()),
                };
                own.store(true, Ordering::SeqCst);
                if let Some(why) = failure {
                    let log = fs::create_dir_all(&logs)
                        .and_then(|()| File::options().create(true).append(true).open(logs.join("notifications.log")));
                    // In one write, since another channel may fail at the same moment.
                    log.and_then(|mut log| log.write_all(format!("{name} failed on `{event}`: {why}\n").as_bytes()))
                        .ok();
                }
            };
            self.deliveries.extend(std::thread::Builder::new().spawn(deliver));
        }
    }
}

impl Drop for Notifier {
    fn drop(&mut self) {
        wait(LAST_WAIT, || self.deliveries.iter().all(JoinHandle::is_finished));
        self.stop.0.store(true, Ordering::SeqCst);
        self.deliveries.drain(..).for_each(|delivery| drop(delivery.join()));
    }
}

fn wait(patience: Duration, is_over: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_over() && started.elapsed() < patience {
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// The channel's name, the process that delivers, and its standard input.
fn delivery(channel: &Channel, alert: &Alert) -> Option<(&'static str, Command, String)> {
    Some(match channel {
        Channel::Shell(script) => ("--notify", process::shell(script), format!("{}\n", serde_json::json!(alert))),
        Channel::Webhook(address, format) => {
            // Through standard input, because other users can read a command line.
            let (content_type, body) = alert.body(*format);
            let quote = |value: &str| value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
            let config = format!(
                "url = \"{}\"\nheader = \"Content-Type: {content_type}\"\ndata-raw = \"{}\"\n",
                quote(address),
                quote(&body)
            );
            let mut curl = Command::new("curl");
            curl.args([
                "--disable",
                "--silent",
                "--show-error",
                "--fail",
                "--globoff",
                "--proto",
                "=http,https",
                "--retry",
                "2",
                "--config",
                "-",
            ]);
            ("the webhook (curl)", curl, config)
        }
        Channel::Desktop => ("the desktop", desktop(alert), String::new()),
        _ => return None,
    })
}

/// The words go as arguments or variables, and never as part of a script.
fn desktop(alert: &Alert) -> Command {
    const APPLE_SCRIPT: [&str; 6] =
        ["-e", "on run a", "-e", "display notification (item 2 of a) with title (item 1 of a)", "-e", "end run"];
    const POWERSHELL: &str = "Add-Type -AssemblyName System.Windows.Forms; $n = New-Object Windows.Forms.NotifyIcon; \
        $n.Icon = [Drawing.SystemIcons]::Information; $n.Visible = $true; \
        $n.ShowBalloonTip(3000, $env:AUTOLOOP_TITLE, $env:AUTOLOOP_MESSAGE, 'Info'); Start-Sleep 3; $n.Dispose()";
    let mut command;
    if cfg!(windows) {
        command = Command::new("powershell");
        command
            .args(["-NoProfile", "-Command", POWERSHELL])
            .env("AUTOLOOP_TITLE", alert.title())
            .env("AUTOLOOP_MESSAGE", &alert.message);
    } else if cfg!(target_os = "macos") {
        command = Command::new("osascript");
        command.args(APPLE_SCRIPT).args([&alert.title(), &alert.message]);
    } else {
        command = Command::new("notify-send");
        command.args([
            "--",
            &alert.title(),
            &alert.message.replace('&', "&amp;").replace('<', "&lt;").replace('\\', "\\\\"),
        ]);
    }
    command
}

impl std::fmt::Debug for Notifier {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Notifier").finish_non_exhaustive()
    }
}
