//! What a run asks of a source, and what it gets back.

use arrow::record_batch::RecordBatch;
use jiff::{Timestamp, civil};
use serde::{Deserialize, Serialize};

use super::findings::Findings;
use super::inventory::Inventory;
use super::visibility::Visibility;
use crate::config::Relation;
use crate::model::bloom::Bloom;
use crate::model::digest::Digest;
use crate::model::sql::Syntax;
use crate::model::summary::{Buckets, Grouping, Summaries};
use crate::model::{ColumnType, Result, TypeSpec, Value, Variables};

pub const NO_HASH: &str = "the source cannot hash its rows";

pub type Sink<'a> = &'a mut dyn FnMut(RecordBatch) -> Result<()>;

/// A connection to a source. Dropping it frees its permit under `connections`.
pub trait Reader: Send {
    /// The columns of `relation`, or `None` if only its rows tell them, as with JSON.
    /// Variables whose type is not yet known are [`Value::Null`].
    fn describe(&mut self, relation: &Relation, variables: &Variables) -> Result<Option<Vec<SourceColumn>>>;

    /// The source's time now.
    fn clock(&mut self) -> Result<Clock>;

    /// Streams the rows to `sink`, and stops at its first error. `Ok` vouches that the read
    /// reached the true end.
    ///
    /// A batch's first column is text: NULL for a good row, or else a JSON [`Problem`], and then
    /// the cells that could not be carried are NULL. The wanted columns follow in order, and then
    /// any discovered ones, named by their fields. UUIDs, JSON and columns of an open [`TypeSpec`]
    /// travel as text, which DuckDB casts to the final type without loss.
    fn read(&mut self, read: &Read<'_>, sink: Sink<'_>) -> Result<Summary>;

    /// Reads, and then holds what came against figures that the source works out itself.
    fn cross_check(&mut self, read: &Read<'_>, sink: Sink<'_>) -> Result<(Summary, Findings)> {
        let unchecked = read.columns.iter().map(|wanted| wanted.column.name.clone()).collect();
        Ok((self.read(read, sink)?, Findings { unchecked, ..Findings::default() }))
    }

    /// The highest value of one column, as a value of its wanted type.
    fn highest(&mut self, relation: &Relation, variables: &Variables, column: &Wanted) -> Result<Option<Value>>;

    /// The value of `column` up to which no open transaction can still commit a row, if the source tells.
    fn committed_up_to(&mut self, _: &Relation, _: &Variables, _column: &Wanted) -> Result<Option<Value>> {
        Ok(None)
    }

    /// For each of these falling bounds, how many rows have `column` at or above it. `None` if this source can't tell.
    fn count_from(
        &mut self,
        _: &Relation,
        _: &Variables,
        _column: &Wanted,
        _bounds: &[Value],
    ) -> Result<Option<Vec<u64>>> {
        Ok(None)
    }

    /// Why this source can't make `digest` of `read.columns` and `read.key`, if it can't, in words that follow "since".
    fn cannot_hash(&mut self, _read: &Read<'_>, _digest: &Digest) -> Result<Option<String>> {
        Ok(Some(NO_HASH.to_owned()))
    }

    /// The summaries of such a digest, or else why the source refused them.
    fn summarise(&mut self, _: &Read<'_>, _: &Digest, _: &Grouping) -> Result<Result<Summaries, String>> {
        Ok(Err(NO_HASH.to_owned()))
    }

    /// What row security lets the login see of `relation`. `None` if this source can't tell.
    fn visibility(&mut self, _relation: &Relation, _variables: &Variables) -> Result<Option<Visibility>> {
        Ok(None)
    }

    /// Hands a folder what a flow's last load found in it, before that flow's other calls.
    fn recall(&mut self, _earlier: Inventory) {}

    /// What a folder has found since.
    fn inventory(&self) -> Option<Inventory> {
        None
    }

    /// The table's primary key, or an empty one, if `key` is not declared unique and two rows do share one.
    fn key_instead_of(&mut self, _: &Relation, _: &Variables, _key: &[&str]) -> Result<Option<Vec<String>>> {
        Ok(None)
    }

    /// How the source tells code from quotes and comments, if it takes SQL.
    fn syntax(&self) -> Syntax {
        Syntax::STANDARD
    }

    /// How a read spells the column's values as text.
    fn spelling(&mut self, _column: &SourceColumn) -> Result<Spelling> {
        Ok(Spelling::Plain)
    }

    /// Whether a column that is described as a date or a time can hold nothing else.
    fn has_true_times(&self) -> bool {
        false
    }

    /// Whether a read can see rows written after it began, as one in pages does.
    fn reads_in_pages(&self) -> bool;

    /// Whether a read can pass over a row that is there all along, as when its place in an index moves meanwhile.
    fn may_miss_rows(&self) -> bool {
        false
    }

    /// Whether [`Filter::Keys`] costs less than reading everything.
    fn looks_up_keys(&self) -> bool;
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceColumn {
    /// As the source spells it.
    pub name: String,
    pub shape: TypeSpec,
    /// The source's own name for the type.
    pub native: String,
}

impl SourceColumn {
    /// Ends the native name of a geometry whose text starts with its SRID.
    pub const WITH_SRID: &str = " with srid";
    /// Ends the native name of a type that comes as text, and as its bytes if the name starts with `serialized` instead.
    pub const OR_SERIALIZED: &str = " or serialized";
    /// The native name of a column whose type the values of files decide.
    pub const IN_FILES: &str = "in files";
    const COMPUTED: &str = "mirrorpond";

    /// What a read may select beside its columns, from a source that makes [`Digest::Rows`] of them.
    pub fn place_and_hash() -> [Self; 2] {
        ["place", "hash"].map(|what| Self {
            name: format!("mirrorpond row {what}"),
            shape: TypeSpec::Fixed(ColumnType::BIGINT),
            native: Self::COMPUTED.to_owned(),
        })
    }

    pub fn is_computed(&self) -> bool {
        self.native == Self::COMPUTED && self.name.starts_with("mirrorpond row ")
    }

    /// Whether its text is an instant in UTC, as in `2026-03-01 14:03:11.0000001 +00:00`.
    pub fn holds_instants_as_text(&self) -> bool {
        self.native == "datetimeoffset" && self.shape == TypeSpec::Fixed(ColumnType::Text)
    }
}

/// How a source spells a column as text, which a change event may spell in another way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// Text stands for itself.
    Plain,
    /// Without its trailing spaces.
    Padded,
    /// `{1,2}`. Plain items are the same in JSON.
    Array { has_plain_items: bool },
    /// `1 day 01:30:00`
    Interval,
    /// `"a"=>"1", "b"=>NULL`
    Pairs,
    /// A type that an event carries either as the source's text, or as something that is not text.
    Unknown,
    /// Only the source can tell.
    Own,
}

/// A column to read, and the shape to convert it to: its own, unless `types` overrides that.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wanted {
    pub column: SourceColumn,
    pub shape: TypeSpec,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clock {
    pub instant: Timestamp,
    /// What the source's own applications would write into a column with no zone.
    pub wall: civil::DateTime,
}

impl Clock {
    /// This machine's.
    pub fn here() -> Self {
        let instant = Timestamp::now();
        Self { instant, wall: jiff::tz::TimeZone::system().to_datetime(instant) }
    }
}

pub struct Read<'a> {
    pub relation: &'a Relation,
    pub variables: &'a Variables,
    pub columns: &'a [Wanted],
    pub filter: &'a Filter,
    /// The flow's key, a hint for reading in pages or ranges. The source may hold a key twice,
    /// or one with NULLs, and all those rows must come.
    pub key: &'a [Wanted],
    /// Where rows tell the columns: also carry those that turn up, except the ones named here.
    pub discover_except: Option<&'a [String]>,
}

/// Which rows to read. A source may give more than were asked for, never fewer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Filter {
    All,
    /// At or after `from`, or NULL.
    Since {
        column: Wanted,
        from: Value,
    },
    /// At or after `from`, and strictly before `before`.
    Between {
        column: Wanted,
        from: Option<Value>,
        before: Option<Value>,
    },
    /// The rows in these buckets. Of a digest of whole rows, exactly those.
    Buckets {
        digest: Digest,
        buckets: Buckets,
    },
    /// The rows whose places are surely not in `held`. A source that cannot test that gives none.
    Besides {
        digest: Digest,
        held: Bloom,
    },
    /// The rows with these keys, NULL matching NULL. There may be many thousands.
    Keys {
        columns: Vec<Wanted>,
        keys: Vec<Vec<Value>>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    /// For each column carried, the wanted ones first: its final type. That is `None` for an
    /// open shape that met only NULLs.
    pub types: Vec<Option<ColumnType>>,
    pub warnings: Vec<String>,
    /// Why rows may have been passed over, as when a key came on two pages. The rows that came still
    /// load, but none leaves by absence and the watermark stays. A keyless read is tried again.
    pub gaps: Option<String>,
    pub shortfall: Option<Shortfall>,
}

/// Fewer rows came than a number that may be their total. The run is partial, or fails if a row would leave.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shortfall {
    pub message: String,
    pub hints: Vec<String>,
}

impl Summary {
    /// Of two parts of one read. Their types differ only where the values decide a decimal's scale, or need text.
    #[must_use]
    pub fn merged(mut self, other: Self) -> Self {
        for (ty, other) in self.types.iter_mut().zip(other.types) {
            *ty = match (ty.take(), other) {
                (Some(ty), Some(other)) => ty.widen(&other).or(Some(ColumnType::Text)),
                (ty, other) => ty.or(other),
            };
        }
        self.warnings.extend(other.warnings);
        self.gaps = self.gaps.or(other.gaps);
        self
    }
}

/// Why a row could not be carried: its first bad cell.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    /// As the source spells it.
    pub column: String,
    /// The start of the source's value.
    pub value: String,
    /// Such as `is not a whole number`.
    pub reason: String,
    /// The row's other bad columns.
    pub others: Vec<String>,
}

/// Whether the user has turned off packed rows, helping connections and sifting.
pub fn reads_plainly() -> bool {
    std::env::var_os("MIRRORPOND_PLAIN_READS").is_some_and(|value| value != "0" && !value.is_empty())
}
