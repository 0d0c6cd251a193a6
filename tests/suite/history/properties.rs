//! Random stories: what the view showed after each step is found again.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// What happens to a row, its key, and a value.
type Edit = (u8, u8, u8);

const COMMANDS: [&str; 5] =
    ["run", "run --full --force", "run --month 2024-01 --force", "sweep --force", "verify --repair --force"];

/// Two flows share `t`, and the same keys. One's key may be NULL.
fn flows(label: u8) -> String {
    let keys =
        "source: shop, table: t, into: t, key: id, history: true, load: incremental, cursor: u, window_column: day,
        deleted_when: v = 0";
    format!("a: {{{keys}, where: part = 0, constants: {{label: l{label}}}}}, b: {{{keys}, where: part = 1}}")
}

fn edit((action, id, value): Edit, tick: usize) -> String {
    let (part, id) = (id % 2, if id == 0 { "NULL".to_owned() } else { (id / 2).to_string() });
    let (row, day) = (format!("id IS {id} AND part = {part}"), format!("'2024-0{}-05'", 1 + value % 2));
    match action {
        0 => format!("DELETE FROM t WHERE {row};"),
        // Behind the cursor's back.
        1 => format!("UPDATE t SET v = {value} WHERE {row};"),
        _ => format!(
            "DELETE FROM t WHERE {row}; INSERT INTO t(part, id, v, day, u) VALUES ({part}, {id}, {value}, {day}, {tick});"
        ),
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 3,
        rng_seed: RngSeed::Fixed(18),
        max_shrink_iters: 20,
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn each_state_of_the_view_is_found_again(steps in vec((vec((0..4_u8, 0..10_u8, 0..4_u8), 0..6), 0..9_u8), 12)) {
        let table = "CREATE TABLE t(part INTEGER, id INTEGER, v INTEGER, day DATE, u INTEGER);
            INSERT INTO t VALUES (0, 9, 1, '2024-01-01', 0), (1, 9, 1, '2024-01-01', 0);";
        let first: String = (0..8).map(|id| edit((2, id, id % 4), 0)).collect();
        let mut d = Diary::new(Project::on_sqlite(&format!("{table} {first}"), &flows(0)));
        let mut cells = "part, id, v, day, u, label".to_owned();
        let mut last = d.step("run", &cells);
        for (tick, (edits, action)) in (1..).zip(steps) {
            d.sqlite(&edits.into_iter().map(|one| edit(one, tick)).collect::<String>());
            let mut command = COMMANDS.get(usize::from(action)).unwrap_or(&"run").to_string();
            match action {
                5 | 6 => command = format!("undo {}", last["run"]),
                7 => d.set_flows(&flows(tick as u8)),
                8 => {
                    d.sqlite(&format!("ALTER TABLE t ADD c{tick} TEXT; UPDATE t SET c{tick} = v WHERE v > 1"));
                    cells += &format!(", c{tick}");
                }
                _ => {}
            }
            let report = d.step(&command, &cells);
            last = if report["mode"] == "undo" { last } else { report };
        }
        d.check("t");
        let repeats = format!(
            "SELECT count(*) FROM (SELECT row({cells}) AS r, * FROM t__history) x
            JOIN (SELECT row({cells}) AS r, * FROM t__history) y ON x.r::VARCHAR = y.r::VARCHAR AND x._valid_to = y._valid_from"
        );
        prop_assert_eq!(d.row(&repeats), "0");
    }
}
