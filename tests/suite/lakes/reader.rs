//! A lake in a folder, read as the Delta protocol says and with none of the product's code for lakes.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::Value;

use crate::support::Project;

/// Its project only runs queries.
pub struct Lake(Project);

impl Lake {
    pub fn new() -> Self {
        let project = Project::new("timezone: UTC");
        project.allow_reading();
        Self(project)
    }

    pub fn folder(&self) -> PathBuf {
        self.0.path("files/the lake")
    }

    /// Those that match a glob, which starts at the lake's folder.
    pub fn paths(&self, pattern: &str) -> Vec<PathBuf> {
        let root = glob::Pattern::escape(self.folder().to_str().unwrap());
        glob::glob(&format!("{root}/{pattern}")).unwrap().flatten().filter(|path| path.is_file()).collect()
    }

    fn log(&self, table: &str, ending: &str) -> Vec<(u64, PathBuf)> {
        let version = |path: &PathBuf| path.file_name().unwrap().to_str().unwrap()[..20].parse().unwrap();
        self.paths(&format!("{table}/_delta_log/*{ending}")).into_iter().map(|path| (version(&path), path)).collect()
    }

    pub fn versions(&self, table: &str) -> Vec<u64> {
        self.log(table, ".json").into_iter().map(|(version, _)| version).collect()
    }

    /// Those of one commit that are of this kind, such as `add`.
    pub fn actions(&self, table: &str, version: u64, kind: &str) -> Vec<Value> {
        let commit = std::fs::read_to_string(self.folder().join(format!("{table}/_delta_log/{version:020}.json")));
        let actions = commit.unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>();
        actions.into_iter().filter_map(|action| action.get(kind).cloned()).collect()
    }

    /// The paths that are live at a version.
    pub fn files_at(&self, table: &str, version: u64) -> BTreeSet<String> {
        let checkpoint = self.log(table, ".checkpoint.parquet").into_iter().rfind(|(at, _)| *at <= version);
        let read = |file: &PathBuf| format!("SELECT add.path FROM '{}' WHERE add.path IS NOT NULL", file.display());
        let mut files: BTreeSet<String> = checkpoint.iter().flat_map(|(_, file)| self.0.rows(&read(file))).collect();
        let path = |action: Value| action["path"].as_str().unwrap().to_owned();
        for version in checkpoint.map_or(0, |(at, _)| at + 1)..=version {
            self.actions(table, version, "remove").into_iter().for_each(|file| assert!(files.remove(&path(file))));
            files.extend(self.actions(table, version, "add").into_iter().map(path));
        }
        files
    }

    /// As Trino finds it: from the checkpoint that `_last_checkpoint` names, for as long as a next commit follows.
    fn current_version(&self, table: &str) -> u64 {
        let hint = std::fs::read(self.folder().join(table).join("_delta_log/_last_checkpoint")).ok();
        let start = hint.map(|hint| serde_json::from_slice::<Value>(&hint).unwrap()["version"].as_u64().unwrap());
        let ending = if start.is_some() { ".checkpoint.parquet" } else { ".json" };
        let (start, commits) = (start.unwrap_or(0), self.versions(table));
        assert!(self.log(table, ending).iter().any(|(at, _)| *at == start), "readers start at {start}, which is gone");
        (start..).find(|version| !commits.contains(&(version + 1))).unwrap()
    }

    pub fn files(&self, table: &str) -> BTreeSet<String> {
        self.files_at(table, self.current_version(table))
    }

    /// As `name type`, from the newest commit that gives them.
    pub fn columns(&self, table: &str) -> Vec<String> {
        let headers = self.versions(table).into_iter().flat_map(|version| self.actions(table, version, "metaData"));
        let schema: Value = serde_json::from_str(headers.last().unwrap()["schemaString"].as_str().unwrap()).unwrap();
        let column = |field: &Value| format!("{} {}", field["name"].as_str().unwrap(), field["type"].as_str().unwrap());
        schema["fields"].as_array().unwrap().iter().map(column).collect()
    }

    /// The rows of `sql`, in which `t` is these files of the table.
    #[track_caller]
    pub fn query_files(&self, table: &str, files: &BTreeSet<String>, sql: &str) -> Vec<String> {
        let files: Vec<String> =
            files.iter().map(|file| format!("'{}'", self.folder().join(table).join(file).display())).collect();
        let options = "hive_partitioning = true, union_by_name = true";
        self.0.rows(&format!("WITH t AS (FROM read_parquet([{}], {options})) {sql}", files.join(", ")))
    }

    #[track_caller]
    pub fn query(&self, table: &str, sql: &str) -> Vec<String> {
        self.query_files(table, &self.files(table), sql)
    }

    /// Those of `main/t`, as `site,id,v`.
    #[track_caller]
    pub fn rows(&self) -> Vec<String> {
        self.query("main/t", "SELECT _site, id, v FROM t ORDER BY ALL")
    }

    /// The names of the files that hold `value`, packed or not.
    pub fn files_with(&self, value: &str) -> Vec<String> {
        let holds = |path: &&PathBuf| match path.extension().is_some_and(|extension| extension == "parquet") {
            true => !self
                .0
                .rows(&format!("SELECT 1 FROM '{}' r WHERE contains(r::VARCHAR, '{value}')", path.display()))
                .is_empty(),
            false => memchr::memmem::find(&std::fs::read(path).unwrap(), value.as_bytes()).is_some(),
        };
        let name = |path: &PathBuf| path.file_name().unwrap().to_str().unwrap().to_owned();
        self.paths("**/*").iter().filter(holds).map(name).collect()
    }
}
