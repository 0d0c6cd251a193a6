//! `init --files`, and the probe that then keeps its tables fresh.

use super::*;
use crate::support::served::Served;
use crate::support::wait_until;

#[test]
fn init_writes_a_flow_for_each_file_or_sheet_and_warns_of_those_that_need_a_key() {
    let project = Project::empty();
    project.cli("init --files inbox").exits(2).says("is not a folder");
    project.write("inbox/Budget [final].xlsx", workbook("libre-1900.xlsx"));
    project.write("inbox/~$Budget [final].xlsx", "lock");
    project.write("inbox/locked.ods", workbook("locked.ods"));
    project.write("inbox/2026/${A}.csv", "id\n1\n");
    project.write("inbox/days.csv", "id,day\n1,03/04/2026\n");
    project.write("inbox/days.jsonl", "{\"id\": 1}\n");
    let output =
        project.cli("init --files inbox --json").exits(0).says("locked.ods: it is protected").says("is ambiguous");
    let flows = ["t_2026_a", "budget_final_plan", "budget_final_faults", "budget_final_merged", "days", "days_2"];
    assert_eq!(output.json_lines()[0]["flows"], serde_json::json!(flows));
    project.ok("run t_2026_a budget_final_plan days_2");
    assert_eq!(project.row("SELECT count(*) FROM budget_final_plan, t_2026_a, days_2"), "3");
    project.cli("probe test fresh").exits(0).says("files = 4");
}

#[test]
fn the_probe_fires_once_the_flows_files_have_changed_and_stand_still() {
    let project = Project::empty();
    let schedule = "schedules: {fresh: {probe: {source: drop, rule: files, every: 200ms}, steps: t}}";
    set_flows(&project, &[("t", "file: 'till*.csv'")], schedule);
    project.write("inbox/till1.csv", "id\n1\n");
    let served = Served::start(&project);
    let loads =
        || served.get("/runs?flow=t").as_array().unwrap().iter().filter(|run| run["status"] == "success").count();
    wait_until("the first reading has fired", || loads() == 1);

    project.write("inbox/other.csv", "id\n9\n");
    project.write("inbox/till2.csv", "id\n2\n");
    wait_until("the new file has fired", || loads() == 2);
    assert!(served.get("/runs?flow=t")[0]["reason"].as_str().unwrap().starts_with("files: 1 → 2"));
    assert_eq!(project.row("SELECT sum(id) FROM t"), "3");
}
