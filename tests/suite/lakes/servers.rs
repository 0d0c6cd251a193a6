//! SeaweedFS as an S3 server, and Trino to read it.

use std::time::Duration;

use serde_json::Value;

use crate::support::databases::{Script, Server, free_port};

pub const KEY: &str = "north-key-id";
pub const SECRET: &str = "s3cret-of-the-chain";

const SEAWEEDFS: &str = r#"
cat >users.json <<END
{"identities": [{"name": "sites", "credentials": [{"accessKey": "$KEY", "secretKey": "$SECRET"}],
  "actions": ["Admin", "Read", "List", "Write"]}]}
END
set -- $PORTS
weed=$MIRRORPOND_TEST_LAKE/bin/weed
echo $$ >pid
(until echo 's3.bucket.create -name lake' | "$weed" shell -master="127.0.0.1:$1.$2" 2>&1 | grep -q 'created bucket'; do
  [ -e pid ] && [ ! -e ended ] || exit; sleep 0.5; done; touch ready) &
exec "$weed" server -dir=. -ip=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=64 -volume.max=50 \
  -master.port=$1 -master.port.grpc=$2 -volume.port=$3 -volume.port.grpc=$4 -filer.port=$5 -filer.port.grpc=$6 \
  -s3 -s3.config=users.json -s3.port="$PORT" -s3.port.grpc=$7 -s3.port.iceberg=0
"#;

const TRINO: &str = r#"
home=$MIRRORPOND_TEST_LAKE/opt/trino-server
mkdir -p etc/catalog plugin
ln -s "$home/plugin/delta-lake" plugin/
cat >etc/config.properties <<END
coordinator=true
node-scheduler.include-coordinator=true
http-server.http.port=$PORT
http-server.log.enabled=false
discovery.uri=http://127.0.0.1:$PORT
node.environment=test
node.bind-ip=127.0.0.1
node.internal-address=127.0.0.1
END
cat >etc/catalog/delta.properties <<END
connector.name=delta_lake
delta.register-table-procedure.enabled=true
hive.metastore=file
hive.metastore.catalog.dir=s3://lake/metastore
hive.s3.endpoint=http://127.0.0.1:$S3_PORT
hive.s3.path-style-access=true
hive.s3.aws-access-key=$KEY
hive.s3.aws-secret-key=$SECRET
END
echo $$ >pid
export AWS_EC2_METADATA_DISABLED=true
exec "$MIRRORPOND_TEST_LAKE/bin/java" -Xmx2g -XX:TieredStopAtLevel=1 -Djdk.attach.allowAttachSelf=true \
  -Duser.timezone=UTC -cp "$home/lib/*" -Dconfig=etc/config.properties io.trino.server.TrinoServer
"#;

fn start(script: &'static str, more: (&str, String)) -> Server {
    assert!(std::env::var_os("MIRRORPOND_TEST_LAKE").is_some(), "scripts/interop sets MIRRORPOND_TEST_LAKE");
    Server::start(Script::new(script), &[("KEY", KEY.to_owned()), ("SECRET", SECRET.to_owned()), more])
}

/// It has the bucket `lake`.
pub fn s3() -> Server {
    let server = start(SEAWEEDFS, ("PORTS", [(); 7].map(|()| free_port().to_string()).join(" ")));
    server.wait_for(|| server.has_file("ready") && std::net::TcpStream::connect(("127.0.0.1", server.port)).is_ok());
    server
}

pub struct Trino(Server);

impl Trino {
    /// It may not answer yet.
    pub fn start(s3: &Server) -> Self {
        Self(start(TRINO, ("S3_PORT", s3.port.to_string())))
    }

    pub fn register(&self, tables: &[&str]) {
        self.0.wait_for(|| self.ask("SELECT count(*) FROM system.runtime.nodes").is_ok());
        self.rows("CREATE SCHEMA delta.erp");
        for table in tables {
            self.rows(&format!("CALL delta.system.register_table('erp', '{table}', 's3://lake/erp/main/{table}')"));
        }
    }

    /// Each with commas between its cells.
    #[track_caller]
    pub fn rows(&self, sql: &str) -> Vec<String> {
        self.ask(sql).unwrap()
    }

    fn ask(&self, sql: &str) -> Result<Vec<String>, Box<dyn std::error::Error>> {
        let agent = ureq::Agent::config_builder().proxy(None).timeout_global(Some(Duration::from_secs(180)));
        let (agent, mut rows) = (agent.build().new_agent(), Vec::new());
        let request = agent.post(format!("http://127.0.0.1:{}/v1/statement", self.0.port));
        let mut answer = request.header("X-Trino-User", "test").header("X-Trino-Time-Zone", "UTC").send(sql)?;
        loop {
            let page: Value = serde_json::from_reader(answer.body_mut().as_reader())?;
            if let Some(error) = page.get("error") {
                return Err(format!("{sql}: {} {}", error["message"], error["failureInfo"]["cause"]["message"]).into());
            }
            let cell = |cell: &Value| cell.as_str().map_or_else(|| cell.to_string(), str::to_owned);
            let line = |row: &Value| row.as_array().unwrap().iter().map(cell).collect::<Vec<_>>().join(",");
            rows.extend(page["data"].as_array().into_iter().flatten().map(line));
            let Some(next) = page["nextUri"].as_str() else { return Ok(rows) };
            answer = agent.get(next).call()?;
        }
    }
}
