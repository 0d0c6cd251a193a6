//! `mirrorpond service` on Linux. Each command runs in mounts of its own, and a script stands in for systemd.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use super::{A, shop};
use crate::support::served::Served;
use crate::support::{Output, Project};

/// Runs a unit's `ExecStart` with its output in a journal, as systemd does.
const SYSTEMCTL: &str = r#"#!/bin/sh
cd /run && shift
is_active() { [ -e pid ] && grep -qs '^State:.[^Z]' "/proc/$(cat pid)/status"; }
case $1 in
  start) [ ! -e dies-in-silence ] || exit 0
    touch journal
    JOURNAL_STREAM=$(stat -c %d:%i journal) setsid sh -c "exec $(sed -n 's/^ExecStart=//p' "/etc/systemd/system/$2")" >>journal 2>&1 &
    echo $! >pid ;;
  stop) while is_active; do kill "$(cat pid)"; sleep 0.1; done ;;
  show) if is_active; then echo active; else echo inactive; fi ;;
esac"#;
const JOURNALCTL: &str = r#"#!/bin/sh
case $1 in --since=@*) [ "$(stat -c %Y /run/journal)" -ge "${1#*@}" ] || exit 0 ;; esac
cat /run/journal"#;
const MOUNTS: &str =
    r#"mount --bind "$0/units" /etc/systemd/system && mount --bind "$0/run" /run && PATH=$0:$PATH exec "$@""#;

struct Machine(Project);

impl Machine {
    /// `None` where no such mounts may be made.
    fn new(is_booted: bool) -> Option<Self> {
        let machine = Self(Project::empty());
        for (name, script) in [("systemctl", SYSTEMCTL), ("journalctl", JOURNALCTL)] {
            machine.0.write(name, script);
            fs::set_permissions(machine.0.path(name), PermissionsExt::from_mode(0o755)).unwrap();
        }
        for folder in ["units", if is_booted { "run/systemd/system" } else { "run" }] {
            fs::create_dir_all(machine.0.path(folder)).unwrap();
        }
        let works = machine.inside().arg("true").status().is_ok_and(|status| status.success());
        works.then_some(machine).or_else(|| {
            eprintln!("skipped: this machine allows no mounts of a test's own over /etc/systemd/system");
            None
        })
    }

    fn inside(&self) -> Command {
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", MOUNTS]).arg(self.0.dir()).stdin(Stdio::null());
        command
    }

    fn service(&self, project: &Project, line: &str) -> Output {
        let mut command = self.inside();
        command.args([env!("CARGO_BIN_EXE_mirrorpond"), "service"]).args(line.split(' ')).current_dir(project.dir());
        command.output().unwrap().into()
    }

    fn unit(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.0.path(&format!("units/{name}.service"))).ok()
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        drop(self.inside().args(["systemctl", "--", "stop"]).output());
    }
}

#[test]
fn the_unit_serves_until_it_is_removed_and_its_journal_has_no_token() {
    let (Some(machine), project) = (Machine::new(true), shop(&[A], "")) else { return };
    machine
        .service(&project, "install")
        .exits(0)
        .says("Console     http://127.0.0.1:")
        .says("journalctl -u mirrorpond");
    assert!(machine.0.path("units/multi-user.target.wants/mirrorpond.service").is_symlink());
    project.ok("run");
    let pid = || project.ok("status")["serve"]["pid"].as_u64().unwrap();
    let first = pid();
    machine.service(&project, "install").exits(0);
    assert_ne!(pid(), first);
    for action in ["install", "uninstall"] {
        machine.service(&shop(&[A], ""), action).exits(2).says("serves another config");
    }

    machine.service(&project, "uninstall").exits(0).says("removed");
    assert!(machine.unit("mirrorpond").is_none() && !project.path("data/serve.json").exists());
    assert!(!machine.0.path("units/multi-user.target.wants/mirrorpond.service").is_symlink());
    assert_eq!(project.row("SELECT count(*) FROM a"), "2");
    machine.service(&project, "uninstall").exits(0).says("there is no service");

    let journal = fs::read_to_string(machine.0.path("run/journal")).unwrap();
    let token = fs::read_to_string(project.path("data/token")).unwrap();
    assert!(journal.contains("log in with the token in") && !journal.contains(token.trim()), "{journal}");
}

#[test]
fn a_shell_that_inherited_the_journals_variable_still_gets_the_link() {
    let project = shop(&[A], "").with_env("JOURNAL_STREAM", "8:1234");
    assert!(Served::start(&project).log().contains("/login?token="));
}

#[test]
fn a_unit_that_cannot_serve_says_why() {
    let (Some(machine), project) = (Machine::new(true), shop(&[A], "")) else { return };
    let served = Served::start(&project);
    machine.service(&project, "install").exits(1).says("serve is already running");
    assert!(machine.unit("mirrorpond").is_none());

    let rival = Project::new(&format!("serve: {{http: '{}'}}", served.postgres));
    machine.service(&rival, "install").exits(1).says("does not serve").says("cannot listen on");

    machine.0.write("run/dies-in-silence", "");
    fs::File::open(machine.0.path("run/journal")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let silent = machine.service(&rival, "install").exits(1).says("does not serve").text();
    assert!(!silent.contains("cannot listen on"), "that was an earlier start's cause: {silent}");
}

#[test]
fn without_systemd_running_the_unit_is_written_and_a_path_stays_text() {
    let Some(machine) = Machine::new(false) else { return };
    let project = Project::named(r#"100% "$HOME" \n "#);
    machine.service(&project, "install").exits(2).says("there is no config file");
    project.configure("timezone: UTC");
    machine.service(&project, "install --user nobody-at-all").exits(2).says("has no user");
    machine.service(&project, "install --name ../x").exits(2).says("letters");
    machine.service(&project, "install --name north --user nobody").exits(0).says("systemd is not running");
    let unit = machine.unit("north").unwrap();
    assert!(unit.contains("\nUser=nobody\n") && unit.contains(r#"/100%% \"$$HOME\" \\n "#), "{unit}");

    machine.service(&Project::empty(), "uninstall --name north").exits(0).says("removed");

    machine.0.write("units/own.service", "[Unit]\n");
    for action in ["install", "uninstall"] {
        machine.service(&project, &format!("{action} --name own")).exits(2).says("did not make");
    }
    assert_eq!(machine.unit("own").unwrap(), "[Unit]\n");
}
