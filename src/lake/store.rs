//! A lake's files, whether in a bucket or a folder.

use std::fs::File;
use std::io::Read;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use delta_kernel::object_store::local::LocalFileSystem;
use delta_kernel::object_store::path::Path;
use delta_kernel::object_store::{self, DynObjectStore, ObjectMeta, ObjectStoreExt, PutMode};
use delta_kernel::{KernelError, KernelResult};
use delta_kernel_default_engine::executor::tokio::TokioMultiThreadExecutor;
use delta_kernel_default_engine::{DefaultEngine, DefaultEngineBuilder};
use futures::{StreamExt, TryStreamExt};
use percent_encoding::percent_decode;
use tokio::runtime::Runtime;
use url::Url;

use super::bucket;
use super::error::{explain, s3_code};
use crate::config::{Lake, LakeAddress};
use crate::model::{Cancel, CancelHook, Error, Result};

/// The least that S3 takes as a part of a file.
const PART_BYTES: u64 = 5 << 20;

pub struct Store<'a> {
    pub(super) lake: &'a Lake,
    pub(super) cancel: &'a Cancel,
    pub(super) engine: DefaultEngine<TokioMultiThreadExecutor>,
    root: Url,
    objects: Arc<DynObjectStore>,
    /// The first error that would meet any other request too.
    outage: OnceLock<Error>,
    _stop: CancelHook,
    runtime: Runtime,
}

impl<'a> Store<'a> {
    /// Sends no request yet.
    pub fn open(lake: &'a Lake, cancel: &'a Cancel) -> Result<Self> {
        let (stop, stopped) = tokio::sync::watch::channel(false);
        let (root, objects): (_, Arc<DynObjectStore>) = match &lake.address {
            LakeAddress::Folder(path) => {
                // The kernel would commit there, and then look for the commit in another folder.
                let bytes = path.as_os_str().as_encoded_bytes();
                if !percent_decode(bytes).eq(bytes.iter().copied()) {
                    let cause = format!("Delta's libraries take the % in {} for an escape", path.display());
                    return Err(
                        Error::usage(cause).hint("give `delta` a path without it, such as a link to the folder")
                    );
                }
                // Unlike a path, a URL drops `..` without a look at the disk.
                let url = Url::from_directory_path(path).ok().and_then(|url| Url::parse(url.as_str()).ok());
                let url = url.ok_or_else(|| Error::usage(format!("{} is no folder's path", path.display())))?;
                (url, Arc::new(LocalFileSystem::new().with_fsync(true)))
            }
            LakeAddress::Bucket { url, options } => {
                let client = bucket::client(url, options, stopped);
                let refused = |error| Error::usage(format!("{error}")).hint("correct the lake's `options`");
                (url.clone(), Arc::new(client.map_err(refused)?))
            }
        };
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
        let runtime = runtime.map_err(|error| Error::failed(format!("cannot start threads for the lake: {error}")))?;
        let executor = Arc::new(TokioMultiThreadExecutor::new(runtime.handle().clone()));
        let engine = DefaultEngineBuilder::new(objects.clone()).with_task_executor(executor).build();
        let _stop = cancel.on_cancel(move || _ = stop.send(true));
        Ok(Self { lake, cancel, engine, root, objects, outage: OnceLock::new(), _stop, runtime })
    }

    /// Does `work`, unless the lake is known to be out of reach.
    pub(super) fn ask<T>(&self, work: impl FnOnce() -> KernelResult<T>) -> Result<T> {
        self.cancel.check()?;
        self.outage.get().cloned().map_or(Ok(()), Err)?;
        work().or_else(|error| {
            self.cancel.check()?;
            let error = explain(&error, &self.lake.address);
            Err(if error.unreachable { self.outage.get_or_init(|| error).clone() } else { error })
        })
    }

    /// An empty last name makes it a folder's.
    pub(super) fn url(&self, names: &[&str]) -> Url {
        let mut url = self.root.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(names);
        }
        url
    }

    pub(super) fn get(&self, file: &Url) -> Result<Option<Bytes>> {
        self.ask(|| {
            let path = path(file)?;
            match self.runtime.block_on(async { self.objects.get(&path).await?.bytes().await }) {
                Err(error @ object_store::Error::NotFound { .. })
                    if s3_code(&error.to_string()) != Some("NoSuchBucket") =>
                {
                    Ok(None)
                }
                read => read.map(Some).map_err(KernelError::ObjectStore),
            }
        })
    }

    /// Says whether it did, as it does not if `mode` is to create a file that is there.
    pub(super) fn put(&self, file: &Url, content: Vec<u8>, mode: PutMode) -> Result<bool> {
        self.ask(|| match self.runtime.block_on(self.objects.put_opts(&path(file)?, content.into(), mode.into())) {
            Err(object_store::Error::AlreadyExists { .. }) => Ok(false),
            put => put.map(|_| true).map_err(KernelError::ObjectStore),
        })
    }

    /// The file appears whole or not at all.
    pub(super) fn upload(&self, local: &std::path::Path, to: &Url) -> Result<()> {
        let unread = |error| Error::failed(format!("cannot read {}: {error}", local.display()));
        let mut file = File::open(local).map_err(unread)?;
        let mut next_part = || {
            let mut part = Vec::with_capacity(PART_BYTES as usize);
            file.by_ref().take(PART_BYTES).read_to_end(&mut part).map(|_| part).map_err(unread)
        };
        let mut part = next_part()?;
        if (part.len() as u64) < PART_BYTES {
            return self.put(to, part, PutMode::Overwrite).map(drop);
        }
        let mut upload = self.ask(|| self.wait(self.objects.put_multipart(&path(to)?)))?;
        let mut send = || {
            while !part.is_empty() {
                let sent = std::mem::replace(&mut part, next_part()?);
                self.ask(|| self.wait(async { upload.put_part(sent.into()).await }))?;
            }
            self.ask(|| self.wait(upload.complete())).map(drop)
        };
        let sent = send();
        sent.inspect_err(|_| drop(self.wait(upload.abort())))
    }

    pub(super) fn list(&self, folder: &Url) -> Result<Vec<ObjectMeta>> {
        self.ask(|| {
            let folder = path(folder)?;
            self.wait(async { self.objects.list(Some(&folder)).try_collect().await })
        })
    }

    /// Another site may have been quicker.
    pub(super) fn remove(&self, files: Vec<Path>) -> Result<()> {
        let ends = async { self.objects.delete_stream(futures::stream::iter(files).map(Ok).boxed()).collect().await };
        self.ask(|| {
            let ends: Vec<object_store::Result<Path>> = self.runtime.block_on(ends);
            let mut failures = ends.into_iter().filter_map(Result::err);
            let failure = failures.find(|error| !matches!(error, object_store::Error::NotFound { .. }));
            failure.map_or(Ok(()), |error| Err(KernelError::ObjectStore(error)))
        })
    }

    fn wait<T>(&self, request: impl Future<Output = object_store::Result<T>>) -> KernelResult<T> {
        self.runtime.block_on(request).map_err(KernelError::ObjectStore)
    }
}

pub(super) fn path(url: &Url) -> KernelResult<Path> {
    Path::from_url_path(url.path()).map_err(|error| KernelError::ObjectStore(error.into()))
}
