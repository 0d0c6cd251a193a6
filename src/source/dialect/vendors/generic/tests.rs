//! Learning from stand-ins for parsers that no driver at hand has.

use jiff::civil;

use super::*;
use crate::model::Cancel;
use crate::source::Summary;
use crate::source::reader::Sink;
use crate::source::session::{Answer, FetchPlan};

/// Describes any statement as one column, unless it holds one of these.
struct Refusing(&'static [&'static str]);

impl Session for Refusing {
    fn describe(&mut self, sql: &str) -> Result<Vec<DriverColumn>> {
        match self.0.iter().find(|words| sql.contains(*words)) {
            Some(words) => Err(Error::failed(format!("syntax error near {words}"))),
            None => Ok(vec![DriverColumn { name: "c".into(), ..DriverColumn::default() }]),
        }
    }

    fn ask_at_most(&mut self, sql: &str, _: usize) -> Result<Answer> {
        panic!("a trial ran {sql}")
    }

    fn fetch(&mut self, _: &FetchPlan, _: Sink<'_>) -> Result<Summary> {
        panic!("a trial fetched rows")
    }

    fn is_broken(&self) -> bool {
        false
    }

    fn set_cancel(&mut self, _: &Cancel) {}
}

/// From a driver that names the double quote.
fn learnt(refused: &'static [&'static str], table: &str) -> Generic {
    let mut generic = Generic { named_quotes: Some(('"', '"')), ..Generic::default() };
    generic.learn(&mut Refusing(refused), &[table.to_owned()]).unwrap();
    generic
}

#[test]
fn quotes_that_the_driver_names_but_refuses_give_way_to_others() {
    assert_eq!(learnt(&[], "t").quote("c"), "\"c\"");
    assert_eq!(learnt(&["\""], "t").quote("c"), "`c`");
    assert_eq!(learnt(&["\"", "`"], "t").quote("c"), "[c]");
    assert_eq!(learnt(&["\"", "`", "["], "t").quote("c"), "c");
    // Neither a missing table nor a name that could be read as SQL teaches anything.
    for unlearnt in [learnt(&["FROM"], "t"), learnt(&["\"", "`", "["], "t, u")] {
        assert_eq!((unlearnt.quote("c").as_str(), unlearnt.grammar), ("\"c\"", None));
    }
}

#[test]
fn one_lack_costs_no_other_feature() {
    let all = Grammar::STANDARD;
    for (refused, expected) in [
        (&["\".\""][..], Grammar { qualified_names: false, ..all }),
        (&[" IN "], Grammar { lists: false, ..all }),
        (&["FROM ("], Grammar { subqueries: false, ..all }),
        (&["MAX"], Grammar { aggregates: false, ..all }),
        (&["WHERE ("], Grammar { parentheses: false, ..all }),
    ] {
        assert_eq!(learnt(refused, "t").grammar, Some(expected), "{refused:?}");
    }
}

#[test]
fn a_time_is_written_as_the_driver_takes_it() {
    let day = Value::Date(civil::date(2024, 5, 6));
    assert_eq!(learnt(&[], "t").literal(&day).unwrap(), "{d '2024-05-06'}");
    assert_eq!(learnt(&["{"], "t").literal(&day).unwrap(), "DATE '2024-05-06'");
}
