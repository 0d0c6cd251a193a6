//! What a reader may do and see.

use super::*;

/// All that a reader may use, the console's files aside. To add to it is a decision about security.
const OPEN: [&str; 21] = [
    "GET /",
    "GET /api/v1/checks",
    "GET /api/v1/checks/{name}/rows",
    "GET /api/v1/flows/{name}/columns",
    "GET /api/v1/flows/{name}/deleted",
    "GET /api/v1/flows/{name}/history",
    "GET /api/v1/flows/{name}/rows",
    "GET /api/v1/jobs",
    "POST /api/v1/login",
    "POST /api/v1/logout",
    "GET /api/v1/me",
    "POST /api/v1/query",
    "GET /api/v1/runs",
    "GET /api/v1/runs/{run}",
    "GET /api/v1/saved-queries",
    "GET /api/v1/schedules",
    "GET /api/v1/status",
    "GET /api/v1/tables",
    "GET /healthz",
    "GET /login",
    "GET /metrics",
];

#[test]
fn of_all_the_routers_routes_a_reader_may_use_only_a_short_list() {
    let project = shop();
    let served = Served::start(&project);
    let (mut usable, mut public, mut refused) = (Vec::new(), Vec::new(), Vec::new());
    for path in served.get("/routes").as_array().unwrap().iter().map(|path| path.as_str().unwrap()) {
        let filled = path.replace(['{', '}'], "");
        for method in ["GET", "POST", "PUT", "PATCH", "DELETE"] {
            let (route, body) = (format!("{method} {path}"), if method.starts_with('P') { "{}" } else { "" });
            match send(&served, BI, &format!("{method} {filled}"), body) {
                (405, _) => continue,
                (403, answer) if answer.contains("bi is a reader") => refused.push(route.clone()),
                _ if route.starts_with("GET /assets/") => {}
                _ => usable.push(route.clone()),
            }
            if served.request(method, &filled, &[JSON], body).status() != 401 {
                public.push(route);
            }
        }
    }
    assert_eq!(usable, OPEN);
    assert_eq!(public, ["POST /api/v1/login", "GET /assets/log-in.js", "GET /healthz"]);
    assert!(refused.contains(&"POST /api/v1/jobs".to_owned()), "{refused:?}");
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_reader_queries_tables_but_no_file_on_both_ports() {
    let project = shop();
    project.write("x.csv", "planted\n1\n");
    project.write("in/y.json", r#"{"planted": 1}"#);
    let served = Served::start(&project);
    for sql in [
        "FROM raw.t",
        "SELECT id FROM warehouse.raw.t__all",
        "WITH \"a/b\" AS (FROM \"RAW\".t) FROM \"a/b\"",
        "SELECT 7 + count(*) FROM _mirrorpond.rejects",
        "SELECT 6 + count(*) FROM information_schema.tables WHERE table_name = 't'",
        "SELECT 6 + count(*) FROM pg_catalog.pg_class WHERE relname = 't'",
    ] {
        assert!(query(&served, BI, sql).1.ends_with("\n7\n"), "{sql}");
        assert_eq!(psql_query(&served, BI, sql).exits(0).stdout, "7\n");
    }
    psql_query(&served, BI, r"\d raw.t").exits(0).says("id|bigint");
    psql_query(&served, BI, "FROM raw.u").exits(1).says("does not exist");

    for sql in [
        "FROM 'x.csv'",
        "FROM x.csv",
        "FROM './*.csv'",
        "FROM \"in/y\".json",
        "DESCRIBE 'x.csv'",
        "SUMMARIZE x.csv",
        "EXPLAIN ANALYZE FROM x.csv",
        "WITH \"x.csv\" AS (FROM 'x.csv') FROM \"x.csv\"",
        "SELECT (FROM 'x.csv' LIMIT 1)",
        "PIVOT 'x.csv' ON planted",
        "FROM system.main.READ_CSV('x.csv')",
        "FROM read_text('mirrorpond.yaml')",
        "FROM glob('*.csv')",
    ] {
        assert_eq!(query(&served, BOSS, sql).0, 200, "{sql}");
        let (status, answer) = query(&served, BI, sql);
        assert!(status == 400 && (answer.contains("reads no file") || answer.contains("does not exist")), "{answer}");
    }
    for sql in ["FROM query('FROM x.csv')", "FROM query_table('x.csv')", "FROM histogram('x.csv', planted)"] {
        assert!(query(&served, BI, sql).1.contains("is not allowed"), "{sql}");
    }
    for sql in ["SHOW \"x.csv\"", "FROM pragma_table_info('x.csv')", "SELECT getenv('PATH')"] {
        assert_eq!(query(&served, BI, sql).0, 400, "{sql}");
    }
    psql_query(&served, BOSS, "FROM 'x.csv'").exits(0);
    psql_query(&served, ("ops", &served.token), "FROM 'x.csv'").exits(0);
    psql_query(&served, ("bi", &served.token), "SELECT 1").exits(2).says("password authentication failed");
    psql_query(&served, BI, "FROM 'x.csv'").exits(1).says("reads no file");
    psql_query(&served, BI, "COPY (FROM 'x.csv') TO STDOUT").exits(1).says("reads no file");
    psql_query(&served, BI, "DECLARE c CURSOR WITH HOLD FOR FROM 'x.csv'").exits(1).says("reads no file");
}

#[test]
fn nothing_that_a_reader_can_ask_for_holds_a_secret() {
    let project = shop().with_env("HTTP_PROXY", "http://me:hidden-1@127.0.0.1:0").with_env("KEY", "hidden-2");
    let top = "sources: {shop: {sqlite: shop.db}, erp: {odbc: 'Driver=none;Server=hidden-3;PWD=hidden-4'}}
flows:
  t: {source: shop, table: t, key: id, into: raw.t}
  down: {source: erp, table: t}
  echo: {source: warehouse, query: \"SELECT error('boss-password ' || 'failed')\"}
checks:
  quiet: FROM raw.t WHERE '${KEY}' = ''
  wrong: SELECT nothing, '${KEY}'
  lost: FROM \"${KEY}\"
schedules:
  probed: {probe: {source: shop, rule: query, query: \"SELECT 1 AS n WHERE '${KEY}' > ''\"}, steps: t}";
    configure(&project, top, USERS);
    project.cli("run").exits(1);
    project.cli("test").exits(1).says("hidden-2");
    let served = Served::start(&project);
    configure(&project, &format!("{top}\ntimezone: hidden-5"), USERS);

    let mut requests: Vec<String> =
        OPEN.iter().filter(|route| route.starts_with("GET")).map(|r| r.to_string()).collect();
    requests.retain(|request| !request.contains('{'));
    requests.extend((1..=4).map(|run| format!("GET /api/v1/runs/{run}")));
    requests.push("GET /api/v1/status?all=true".to_owned());
    requests.extend(["quiet", "wrong", "lost"].map(|check| format!("GET /api/v1/checks/{check}/rows")));
    let tables = "SELECT schema_name || '.' || table_name FROM duckdb_tables()
        UNION SELECT schema_name || '.' || view_name FROM duckdb_views() WHERE NOT internal";
    let (_, tables) = query(&served, BI, tables);
    let seen_by = |login| {
        let answers = requests.iter().map(|request| send(&served, login, request, "").1);
        let relations = tables.lines().skip(1).chain(["duckdb_settings()", "duckdb_views()", "duckdb_logs"]);
        answers
            .chain(relations.map(|relation| query(&served, login, &format!("FROM {relation}")).1))
            .collect::<String>()
    };
    let (readers, admins) = (seen_by(BI), seen_by(BOSS));
    assert!(admins.contains("hidden-2") && admins.contains("hidden-5"));
    for request in ["GET /api/v1/checks", "GET /api/v1/checks/wrong/rows"] {
        assert!(send(&served, BOSS, request, "").1.contains("hidden-2"));
        assert!(send(&served, BI, request, "").1.contains("an admin can see why"));
    }
    assert_eq!(send(&served, BI, "GET /api/v1/checks/quiet/rows", "").0, 200);
    assert!(["*** failed", "fingerprint", "http_proxy"].iter().all(|words| readers.contains(words)), "{readers}");
    let key = std::fs::read_to_string(project.path("data/serve.key")).unwrap();
    for secret in ["hidden-", BI.1, BOSS.1, &served.token, &key] {
        assert_eq!(readers.lines().find(|line| line.contains(secret)), None);
    }
}
