//! The PostgreSQL endpoint, with real clients.

mod bi_tools;
mod copy;
mod drivers;
mod odbc;
mod psql;
mod twins;

use std::process::Command;

use crate::support::served::Served;
use crate::support::{Output, Project};

/// Every load of `ledger` rewrites all its rows, and they always add up to zero.
const FLOWS: &str = r#"
timezone: America/Sao_Paulo
flows:
  orders:
    source: warehouse
    key: id
    query: |
      SELECT * FROM (VALUES
        (1, 'Zoë''s', 10.50::DECIMAL(10, 2), DATE '2026-03-01', TIMESTAMP '2026-03-01 10:00:00.123456', true),
        (2, NULL, -0.07, DATE '2026-03-02', TIMESTAMP '2026-03-02 11:00:00', false)
      ) t(id, customer, total, day, made, paid)
  ledger:
    source: warehouse
    into: raw.ledger
    query: SELECT i AS id, epoch_us(now()) * if(i % 2 = 0, 1, -1) AS amount FROM range(10000) t(i)
"#;

struct Endpoint {
    served: Served,
    project: Project,
}

impl Endpoint {
    fn start() -> Self {
        Self::with("")
    }

    /// `keys` are more members of `serve`, each after a comma.
    fn with(keys: &str) -> Self {
        Self::of(FLOWS, keys)
    }

    fn of(config: &str, keys: &str) -> Self {
        let project = Project::new(&format!("{config}serve: {{http: '127.0.0.1:0', postgres: '127.0.0.1:0'{keys}}}\n"));
        project.ok("run");
        Self { served: Served::start(&project), project }
    }

    fn port(&self) -> &str {
        self.served.postgres.rsplit_once(':').unwrap().1
    }

    /// A program that finds the endpoint through libpq's variables.
    fn client(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("LC_ALL", "C.UTF-8");
        command.env("PGHOST", "127.0.0.1").env("PGPORT", self.port()).env("PGDATABASE", "warehouse");
        command.env("PGUSER", "analyst").env("PGPASSWORD", &self.served.token).current_dir(self.project.dir());
        command
    }

    /// Loads over and over for as long as `client` works.
    fn during_loads<T: Send>(&self, client: impl FnOnce() -> T + Send) -> T {
        std::thread::scope(|scope| {
            let client = scope.spawn(client);
            loop {
                self.project.ok("run ledger");
                if client.is_finished() {
                    return client.join().unwrap();
                }
                std::thread::sleep(std::time::Duration::from_millis(100));
            }
        })
    }
}

fn output(command: &mut Command) -> Output {
    command.output().expect("scripts/test installs the clients").into()
}
