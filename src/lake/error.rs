//! What to do about a lake's errors.

use std::error::Error as Cause;
use std::io;

use delta_kernel::KernelError;
use delta_kernel::object_store::client::HttpError;

use crate::config::LakeAddress;
use crate::model::Error;

/// An error that is `unreachable` would meet every other table too.
pub fn explain(error: &KernelError, address: &LakeAddress) -> Error {
    let first: &(dyn Cause + 'static) = match error {
        KernelError::Backtraced { source, .. } => return explain(source, address),
        KernelError::ObjectStore(error) => error,
        KernelError::IOError(error) => error,
        other => other,
    };
    let causes = || std::iter::successors(Some(first), |cause: &&(dyn Cause + 'static)| (*cause).source());
    let (text, root) = (first.to_string(), causes().last().unwrap_or(first));
    let of_the_lake = |cause: String, hint: &str| Error { unreachable: true, ..Error::failed(cause).hint(hint) };
    let refused = |code: &str| {
        let hint = "correct `access_key_id` and `secret_access_key`; they must allow list, read, write and delete";
        of_the_lake(format!("{address} refused the keys ({code})"), hint)
    };
    let full = || of_the_lake(format!("{address} is full"), "free some space there; the next publish catches up");
    match (s3_code(&text), causes().find_map(|cause| cause.downcast_ref::<io::Error>()).map(io::Error::kind)) {
        (Some("NoSuchBucket"), _) => {
            of_the_lake(format!("the bucket of {address} does not exist"), "make the bucket, or correct `delta`")
        }
        (Some(code @ ("InvalidAccessKeyId" | "SignatureDoesNotMatch" | "AccessDenied" | "ExpiredToken")), _) => {
            refused(code)
        }
        (Some(code @ "RequestTimeTooSkewed"), _) => {
            of_the_lake(format!("{address} refused the request's time ({code})"), "set this machine's clock")
        }
        (Some(code @ ("PermanentRedirect" | "AuthorizationHeaderMalformed")), _) => {
            of_the_lake(format!("{address} is in another region ({code})"), "give the bucket's `region` in `options`")
        }
        (Some("XMinioStorageFull" | "QuotaExceeded"), _) => full(),
        (_, Some(io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)) => full(),
        (_, Some(io::ErrorKind::NotADirectory)) => {
            of_the_lake(format!("a file stands where {address} needs a folder"), "correct `delta`, or move that file")
        }
        (None, _) if causes().any(|cause| cause.is::<HttpError>()) => of_the_lake(
            format!("cannot reach {address}: {root}"),
            "check the link and `options.endpoint`; the next publish catches up",
        ),
        (_, Some(io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem)) => {
            Error::failed(text).hint("let this user read and write the lake's folder")
        }
        // The rest of an answer may repeat the signed request.
        (Some(code), _) => Error::failed(format!("{}{code}", text.split('<').next().unwrap_or_default()))
            .hint("see the server's log; the next publish catches up"),
        (None, _) => Error::failed(text),
    }
}

/// The library gives S3's answer only as text.
pub fn s3_code(text: &str) -> Option<&str> {
    Some(text.split_once("<Code>")?.1.split_once("</Code>")?.0)
}
