//! A table's protocol, columns and properties, changed in the very commit whose files need that. The kernel's own
//! transactions can neither replace a column nor add a feature.

use std::sync::Arc;
use std::time::Duration;

use arrow::array::{ArrayRef, StringArray};
use arrow::record_batch::RecordBatch;
use delta_kernel::actions::{LOG_METADATA_SCHEMA, LOG_PROTOCOL_SCHEMA};
use delta_kernel::committer::{CommitMetadata, CommitResponse, Committer, FileSystemCommitter, PublishMetadata};
use delta_kernel::engine::arrow_data::ArrowEngineData;
use delta_kernel::schema::{DataType, SchemaRef, StructType};
use delta_kernel::{Engine, EngineData, FilteredEngineData, KernelResult, KernelResultIterator, Snapshot};
use serde_json::{Value, json};

const LOCAL_TIMES: &str = "timestampNtz";
const USUAL_RETENTION: Duration = Duration::from_hours(7 * 24);

/// Commits as the kernel does, with these actions too.
pub struct Header(Vec<(Value, SchemaRef)>);

/// What a table needs so that its checkpoints remember a removed file for `retain`.
pub fn properties(retain: Duration, present: Option<Duration>) -> Option<(&'static str, String)> {
    (retain > present.unwrap_or(USUAL_RETENTION))
        .then(|| ("delta.deletedFileRetentionDuration", format!("interval {} seconds", retain.as_secs())))
}

impl Header {
    /// It has no action unless something differs.
    pub fn of(snapshot: &Snapshot, schema: &StructType, retain: Duration) -> KernelResult<Self> {
        let (table, mut actions) = (snapshot.table_configuration(), Vec::new());
        let mut protocol = json!(table.protocol());
        let has_feature = protocol["readerFeatures"].as_array().is_some_and(|all| all.contains(&LOCAL_TIMES.into()));
        if !has_feature && schema.fields().any(|field| *field.data_type() == DataType::TIMESTAMP_NTZ) {
            for side in ["readerFeatures", "writerFeatures"] {
                let features = protocol[side].as_array().into_iter().flatten().cloned();
                protocol[side] = features.chain([LOCAL_TIMES.into()]).collect();
            }
            (protocol["minReaderVersion"], protocol["minWriterVersion"]) = (3.into(), 7.into());
            actions.push((json!({ "protocol": protocol }), LOG_PROTOCOL_SCHEMA.clone()));
        }
        let property = properties(retain, table.table_properties().deleted_file_retention_duration);
        if *snapshot.schema() != *schema || property.is_some() {
            let mut metadata = json!(table.metadata());
            metadata["schemaString"] = serde_json::to_string(schema)?.into();
            property.into_iter().for_each(|(name, value)| metadata["configuration"][name] = value.into());
            actions.push((json!({ "metaData": metadata }), LOG_METADATA_SCHEMA.clone()));
        }
        Ok(Self(actions))
    }
}

impl Committer for Header {
    fn commit(
        &self,
        engine: &dyn Engine,
        mut actions: KernelResultIterator<'_, FilteredEngineData>,
        commit: CommitMetadata,
    ) -> KernelResult<CommitResponse> {
        let own = self.0.iter().map(|(action, schema)| row(engine, action, schema.clone()));
        let own: Vec<_> = own.map(|row| row.map(FilteredEngineData::with_all_rows_selected)).collect();
        // The description of the commit stays first.
        let all = actions.next().into_iter().chain(own).chain(actions);
        FileSystemCommitter::new().commit(engine, Box::new(all), commit)
    }

    fn is_catalog_committer(&self) -> bool {
        false
    }

    fn publish(&self, engine: &dyn Engine, commits: PublishMetadata) -> KernelResult<()> {
        FileSystemCommitter::new().publish(engine, commits)
    }
}

/// `json` as the kernel takes a row.
pub fn row(engine: &dyn Engine, json: &Value, schema: SchemaRef) -> KernelResult<Box<dyn EngineData>> {
    let text: ArrayRef = Arc::new(StringArray::from(vec![json.to_string()]));
    let text = ArrowEngineData::new(RecordBatch::try_from_iter([("json", text)])?);
    engine.json_handler().parse_json(Box::new(text), schema)
}
