//! What a person at a terminal sees of many flows.

use std::process::{Command, Stdio};

use super::{at, branches, mirror};
use crate::support::{Output, Project};

/// Runs a command line on a terminal.
fn typed(project: &Project, line: &str) -> Output {
    let command = format!("stty cols 120 rows 40; '{}' {line}", env!("CARGO_BIN_EXE_mirrorpond"));
    let mut script = Command::new("script");
    script.args(["--quiet", "--return", "--command", &command, "/dev/null"]);
    script.env("TERM", "xterm").current_dir(project.dir()).stdin(Stdio::null()).output().unwrap().into()
}

/// The lines that stay on the screen.
fn screen(output: &Output) -> Vec<&str> {
    let after_progress = output.stdout.rsplit("\x1b[2K").next().unwrap();
    after_progress.lines().map(str::trim_end).collect()
}

#[test]
fn many_flows_lead_with_each_cause_once_and_the_rest_is_summed_up() {
    let table = |n| format!("CREATE TABLE t{n}(id INTEGER PRIMARY KEY); INSERT INTO t{n} VALUES (1);");
    let project = branches(&(1..=12).map(table).collect::<String>(), &mirror("sources: [north, south]"));

    let first = typed(&project, "run").exits(0).says(" of 24 flows");
    assert_eq!(screen(&first)[0], "full         24 flows, read 24 rows: 24 inserted");
    assert!(screen(&first)[2].starts_with("24 flows in ") && screen(&first)[2].ends_with(": 24 success"));
    assert_eq!(screen(&first).len(), 3);
    typed(&project, "check").exits(0).says("no error in 24 flows").says("all is well");

    std::fs::remove_file(project.path("south.db")).unwrap();
    at(&project, "north", "DELETE FROM t3; INSERT INTO t4 VALUES (2); DROP TABLE t5; DROP TABLE t6");
    let run = typed(&project, "run").exits(1).says("14 failed").says("1 held").says("changed 1 flow: t4@north");
    let status = typed(&project, "status").exits(0).says("2 failing, 1 held, 9 ok").says("12 failing");
    for output in [&run, &status] {
        let lines = screen(output);
        let place = |words: &str| lines.iter().position(|line| line.contains(words)).expect(words);
        assert!(lines[0].contains("failed") && lines.len() < 30, "{lines:#?}");
        assert!(place("the same for 11 more: ") < place("t3@north"), "{lines:#?}");
        assert!(place("the same for 1 more: t6@north") < place("t3@north"), "{lines:#?}");
    }
    let check = typed(&project, "check").exits(1).says("the same for 1 more: t6@north");
    assert!(screen(&check)[0].starts_with("source south: failed"), "{}", check.stdout);

    assert_eq!(typed(&project, "run --json").stdout.matches("\"flow\":").count(), 24);
    assert_eq!(project.cli("run").stdout.lines().count(), 24);
    typed(&project, "status t3").says("LAST RUN");
}
