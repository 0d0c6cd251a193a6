//! Flows from a folder of files.

mod csv;
mod doubts;
mod failures;
mod formats;
mod loads;
mod onboarding;
mod privacy;
mod workbooks;

use std::path::Path;

use serde_json::Value;

use crate::support::Project;
use crate::support::served::FREE_PORTS;

/// A project with the folder `inbox`, and one flow `t` from it with these keys.
fn inbox(keys: &str) -> Project {
    let project = Project::empty();
    set_flow(&project, keys);
    project
}

fn set_flow(project: &Project, keys: &str) {
    set_flows(project, &[("t", keys)], "");
}

/// Each flow's name and keys. `rest` is more of the config's top level.
fn set_flows(project: &Project, flows: &[(impl AsRef<str>, impl AsRef<str>)], rest: &str) {
    let flows: String = flows
        .iter()
        .map(|(name, keys)| format!("  {}: {{source: drop, {}}}\n", name.as_ref(), keys.as_ref()))
        .collect();
    project
        .configure(&format!("timezone: UTC\nsources: {{drop: {{files: inbox}}}}\nflows:\n{flows}{FREE_PORTS}{rest}\n"));
}

/// A CSV file's name without its extension, its content, and more keys for its flow.
type Case<'a> = (&'a str, &'a [u8], &'a str);

/// A project with a flow for each file, under the file's name.
fn flow_for_each<'a>(cases: impl IntoIterator<Item = Case<'a>>) -> Project {
    let (project, mut flows) = (Project::empty(), Vec::new());
    for (name, content, keys) in cases {
        project.write(&format!("inbox/{name}.csv"), content);
        flows.push((name, format!("file: {name}.csv, {keys}")));
    }
    set_flows(&project, &flows, "");
    project
}

fn workbook(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/workbooks").join(name)).unwrap()
}

/// The report of each flow of a run.
struct Reports(Vec<Value>);

impl Reports {
    #[track_caller]
    fn of(project: &Project, code: i32) -> Self {
        Self(project.cli("run --json").exits(code).json_lines())
    }

    /// Asserts the flow's status, and that its message or warnings hold all the words. With none, it has no warning.
    #[track_caller]
    fn expect(&self, flow: &str, status: &str, words: &[&str]) {
        let report = self.0.iter().find(|report| report["flow"] == flow).expect(flow);
        let warnings = report["warnings"].as_array().unwrap();
        let text: String = warnings.iter().chain([&report["message"]]).filter_map(Value::as_str).collect();
        assert!(report["status"] == status && words.iter().all(|word| text.contains(word)), "{words:?}: {report:#}");
        assert!(!words.is_empty() || warnings.is_empty(), "{report:#}");
    }
}

/// Each table's columns but `_file`, such as `id BIGINT; name VARCHAR`, and its rows.
fn contents(project: &Project, tables: &[&str]) -> Vec<String> {
    let select = |(at, table): (usize, &&str)| {
        let rows = format!("SELECT * EXCLUDE (_file) FROM {table}");
        format!(
            "SELECT {at}, (SELECT string_agg(column_name || ' ' || column_type, '; ') FROM (DESCRIBE {rows})) || ' = '
            || (SELECT string_agg(line, '; ' ORDER BY line) FROM (
                SELECT concat_ws('|', UNPACK(coalesce(COLUMNS(*)::VARCHAR, '∅'))) AS line FROM ({rows}))) AS content"
        )
    };
    let all = tables.iter().enumerate().map(select).collect::<Vec<_>>().join(" UNION ALL ");
    let output = project.exec(&["query", "--format", "json", &format!("{all} ORDER BY 1")]).exits(0);
    let rows: Vec<Value> = serde_json::from_str(&output.stdout).unwrap();
    rows.iter().map(|row| row["content"].as_str().unwrap().to_owned()).collect()
}
